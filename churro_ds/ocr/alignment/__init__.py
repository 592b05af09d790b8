"""Forced alignment: placing the lines of a text on its scan, in any script.

`page.align_page` is the way in. `layout` turns detected lines into candidates, `profiles` compares their ink with the
text without reading it, and `lines` assigns them with the hidden Markov model of `model`. `reflow` first finds the line
breaks of a text that has lost them. `book` cuts one text into pages: `book_search` finds each scan in it, and
`book_cuts` places the cuts.
"""
