"""This package makes report/index.html, one file that needs no network.

`evidence` gathers the facts, and `frames` the pictures. `standing`, `samples`, `findings`,
`attention` and `changes` put them into words, and pass all that came from the user through a
`TextFilter`, which may redact it. `page` fills the template in `assets`, whose scripts draw the two
parts that grow with the corpus.
"""
