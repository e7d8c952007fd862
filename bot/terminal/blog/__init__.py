"""`inkbot illustrate`: plans posts side by side, asks once, paints, and adds the pictures to the posts themselves."""
