// Blocks of black letters, each on a page of its own with its measures. `providers/lettering` inks them into a picture.
#import "common.typ": contents, is-tall, styled

#let brushes = ("LXGW WenKai", "Kaiti SC", "STKaiti", "KaiTi", "AR PL UKai CN")
#set page(width: auto, height: auto, margin: 0pt, fill: white)
#set text(top-edge: 0.76em, bottom-edge: -0.14em)
#set block(spacing: 0pt)

// A line that is still too wide, as one with no spaces may be, is broken by its script's own rules.
#let stacked(lines, each, leading) = context {
  set par(leading: leading)
  let body = align(("left": left, "centre": center, "right": right).at(each.edge), lines.map(line => [#line]).join(linebreak()))
  block(width: calc.min(measure(body).width + 0.01pt, each.widest * text.size), body)
}

#let title(each) = {
  let leading = if is-tall(each.passage) { 0.42em } else { 0.24em }
  let spacing = if each.lines.join().clusters().len() <= 5 { 0.2em } else { 0.05em }
  // The built-in Han has no bold.
  show regex("[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]+"): set text(stroke: 0.014em, tracking: spacing, weight: 400)
  set align(("left": left, "centre": center, "right": right).at(each.edge))
  text(weight: 600, stacked(each.lines, each, leading))
  if each.subtitle.len() > 0 {
    v(leading + 0.14em)
    text(each.small * 1em, weight: 500, tracking: if is-tall(each.passage) { 0em } else { 0.02em }, {
      stacked(each.subtitle, each + (widest: each.widest / each.small), leading + 0.2em)
    })
  }
}

#let verse(each) = text(style: "italic", weight: 450, stacked(each.lines, each, 0.55em))

#let columns(each) = {
  set text(features: ("vert",), top-edge: 0.88em, bottom-edge: -0.12em)
  // No hand writes two signs quite alike.
  let written(sign) = {
    let chance(step) = calc.rem(sign.codepoints().first().to-unicode() * step, 11) / 5 - 1
    let shaped = text(1em + chance(3) * 0.035em, fill: luma(8% + chance(5) * 8%), box(sign))
    box(width: 1em, height: 1em, align(center + horizon, rotate(chance(7) * 1.2deg, shaped)))
  }
  let column(it) = box(width: 1em, inset: (top: it.drop * 1em), align(center, text(it.size * 1em, {
    stack(spacing: each.gaps.at(0) * 1em, ..it.signs.map(written))
  })))
  stack(dir: rtl, spacing: each.gaps.at(1) * 1em, ..each.columns.map(column))
}

#let carved(each) = text(weight: 600, stroke: 0.018em, box(each.sign))

#for each in contents.blocks {
  set text(each.size * 1pt)
  let make = (title: title, verse: verse, columns: columns, carved: carved).at(each.kind)
  let body = styled(each.passage, brushes: if each.kind == "carved" { () } else { brushes }, make(each))
  page(context {
    let size = measure(body)
    [#metadata((size.width / text.size, size.height / text.size)) <ems>]
    pad(contents.pad * 1em, block(width: size.width + 0.02pt, body))
  })
}
