"""What earlier versions did with each case, and how a case is recognised after an edit.

`model` says what a history holds and how two are merged. `matching` finds each case in it, by its
`traits` or, failing those, by its sketch (`sketches`, `edits`). `lock/` has its text form.
"""
