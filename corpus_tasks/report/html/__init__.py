"""report/index.html: one file that needs no network.

`evidence` gathers the facts. `samples`, `findings`, `attention` and `changes` word them, and pass
all that came from the user through a `Voice`, which is where redaction happens. `page` fills the
template, and `page.js` draws the two parts that grow with the corpus.
"""
