// Each letter by itself, to learn which of them no font has.
#import "common.typ": contents
#set text(font: "Noto Serif")
#for letter in contents.letters { par(letter) }
