"""What the image model is told of the picture that it is to work from, before the card's own prompt."""

FINISH = (
    "The reference is a rough sketch. Paint the finished picture from it, and keep its composition: "
    "every subject stays in its place, at its size and in its pose. The picture is this:"
)
ENLARGE = (
    "Paint the reference again at this larger size, with finer detail. Change nothing in it: "
    "the composition, subjects, colours and any writing stay as they are. It shows this:"
)
MATCH = (
    "The first reference is another picture of the same series. Keep its characters' looks, its manner of painting "
    "and its palette, but not its composition or its background. Paint this new scene:"
)
