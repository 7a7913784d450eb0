"""Weighing a case: a `Case` gives `Finding`s, which a `CaseResult` holds.

`comparisons` computes each comparison's LR, and `sums` the LR of several. `flags` says what can be wrong,
`withholding` what follows from that, and `wording` puts a finding into sentences.
"""
