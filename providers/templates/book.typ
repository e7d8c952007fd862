// A picture book: a cover, and then each picture as large as its caption allows.
#import "common.typ": balanced, contents, is-tall, lines-of, size-to-fit, styled

#let (width, height) = contents.paper.map(each => each * 1mm)
#let margin = 12mm
#let gap = 10mm
#let room = (width: width - 2 * margin, height: height - 2 * margin - 4mm)
#let ink = rgb("#2a2622")
#let accent = rgb(..contents.colour).darken(30%)
#let sizes = (22, 20, 18, 17, 16, 15, 14).map(each => each * 1pt)
#let last-resorts = (13, 11, 9, 7, 5, 3, 1).map(each => each * 1pt)

#set document(title: contents.title.lines.first(default: ""))
#set page(width: width, height: height, margin: 0pt)
#set text(fill: ink)
#set block(spacing: 0pt)

#let contained(picture, width, height) = {
  let across = calc.min(width, height * picture.proportion)
  (width: across, height: across / picture.proportion)
}

#let caption-of(passage) = styled(passage, {
  set par(leading: if is-tall(passage) { 0.95em } else { 0.75em })
  lines-of(passage)
})

// Verse and a line or two are centred. More prose than that reads better from a straight edge.
#let set-caption(passage, size, width) = {
  set text(size)
  context {
    let body = caption-of(passage)
    let is-long = passage.lines.len() == 1 and measure(block(width: width, body)).height > 3.2 * size
    set par(justify: is-long and passage.language in ("zh", "ja"))
    let edge = if passage.is_rtl { right } else { left }
    balanced(align(if is-long { edge } else { center }, body), width)
  }
}

#let line-width = calc.min(room.width - 20mm, 230mm)
#let height-of(passage, size, width) = measure(block(width: width, text(size, caption-of(passage)))).height

// The caption goes under its picture, or beside it where that leaves the picture larger.
#let spread(each, size) = {
  let (passage, picture) = (each.caption, each.picture)
  let size = size-to-fit(caption-of(passage), sizes.filter(each => each <= size), line-width, room.height * 0.24)
  let size = size-to-fit(caption-of(passage), (size, ..last-resorts), line-width, room.height * 0.6)
  if picture == none { return set-caption(passage, size, line-width) }
  let under = calc.max(height-of(passage, size, line-width), 2.4 * size)
  let above = contained(picture, room.width, room.height - gap - under)
  let column = calc.min(measure(text(size, caption-of(passage))).width + 1pt, room.width * 0.42)
  let beside = contained(picture, room.width - column - 1.4 * gap, room.height)
  if beside.width > 1.1 * above.width and height-of(passage, size, column) < room.height {
    let parts = (image(picture.file, ..beside), set-caption(passage, size, column))
    grid(columns: 2, column-gutter: gap, align: horizon, ..if passage.is_rtl { parts.rev() } else { parts })
  } else {
    image(picture.file, ..above)
    v(gap)
    block(height: under, align(horizon, set-caption(passage, size, line-width)))
  }
}

#page(fill: color.mix((rgb(..contents.colour), 14%), (rgb("#fbf8f1"), 86%)), context {
  let (art, title) = (contents.art, contents.title)
  if contents.is_titled {
    return align(center + horizon, image(art.file, ..contained(art, room.width, room.height)))
  }
  let band = height * if width > height { 27% } else { 25% }
  if art != none {
    let misfit = art.proportion / (width / (height - band))
    block(width: 100%, height: height - band, if 0.78 < misfit and misfit < 1.3 and contents.may_cut {
      image(art.file, width: 100%, height: 100%, fit: "cover")
    } else {
      let size = contained(art, room.width, height - band - 1.5 * margin)
      align(center + bottom, pad(bottom: (height - band - size.height) / 5, image(art.file, ..size)))
    })
  }
  let body = styled(title, align(center, text(weight: 600, {
    set par(leading: if is-tall(title) { 0.7em } else { 0.5em })
    title.lines.first(default: "")
    for line in title.lines.slice(calc.min(1, title.lines.len())).filter(each => each != "") { linebreak(); text(0.45em, weight: 400, line) }
  })))
  let size = size-to-fit(body, (52pt, 44pt, 36pt, 30pt, 24pt, 20pt, 16pt, ..last-resorts), line-width, band * 0.52)
  set text(size)
  block(width: 100%, height: if art == none { height } else { band }, align(center + horizon, {
    context balanced(body, line-width)
    v(5mm + 0.3em)
    line(length: 22mm, stroke: 1.2pt + accent)
  }))
})

#context {
  // One size serves the book, which suits most of its pages. A caption that is far longer is set smaller.
  let own = contents.pages.map(each => size-to-fit(caption-of(each.caption), sizes, line-width, room.height * 0.17))
  let size = calc.max(own.sorted().at(calc.quo(own.len(), 3)), 17pt)
  for (number, each) in contents.pages.enumerate(start: 1) {
    page({
      place(bottom + center, dy: -7mm, text(9pt, font: "Noto Serif", fill: accent, str(number)))
      place(center + horizon, dy: -2mm, block(width: room.width, align(center, spread(each, size))))
    })
  }
}
