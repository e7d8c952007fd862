// What the templates share. A passage is what `typesetting.passage` makes.

#let contents = json(bytes(sys.inputs.contents))

// The first of these that has a letter sets it, and after them any font at all. Not every machine has each.
#let fonts-for(passage, brushes: ()) = {
  let is-cjk = passage.language in ("zh", "ja")
  (
    if is-cjk { (name: "Noto Serif", covers: "latin-in-cjk") } else { "Noto Serif" },
    ..brushes,
    "Noto Serif CJK " + passage.forms,
    "Noto Sans CJK " + passage.forms,
    "Noto Naskh Arabic",
    ..("Arabic", "Hebrew", "Devanagari", "Thai").map(script => "Noto Sans " + script),
    "Noto Color Emoji",
    "Noto Emoji",
  )
}

// Scripts whose marks stand above and below the line, or whose signs fill it, need more air.
#let is-tall(passage) = passage.lines.join().contains(regex("[\p{Arabic}\p{Devanagari}\p{Thai}\p{Han}\p{Hangul}]"))

#let styled(passage, brushes: (), body) = {
  set text(
    font: fonts-for(passage, brushes: brushes),
    lang: passage.language,
    region: passage.region,
    dir: if passage.is_rtl { rtl } else { ltr },
    hyphenate: false,
  )
  set par(linebreaks: "optimized")
  // Such a word may be wider than the page.
  show regex("[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{N}[:punct:]]{28,}"): word => {
    word.text.clusters().map(box).join()
  }
  // Korean is broken between its words, which Unicode's rules leave to the setter.
  show regex("\p{Hangul}{1,12}[[:punct:]”’]*"): box
  body
}

#let lines-of(passage) = passage.lines.map(line => [#line]).join(linebreak())

// The narrowest block that takes no more lines than the widest, so that no word is left alone on the last.
#let balanced(body, width) = {
  let height = measure(block(width: width, body)).height
  let (narrow, wide) = (width / 3, width)
  for _ in range(7) {
    let middle = (narrow + wide) / 2
    if measure(block(width: middle, body)).height > height { narrow = middle } else { wide = middle }
  }
  block(width: calc.min(width, wide + 1pt), body)
}

// The first of those sizes at which the body fits, or else the last.
#let size-to-fit(body, sizes, width, height) = {
  let fits(size) = measure(block(width: width, text(size, body))).height <= height
  let found = sizes.find(fits)
  if found == none { sizes.last() } else { found }
}
