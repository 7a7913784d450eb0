"""Weighing a case: a `Case` gives `Finding`s, which a `CaseResult` holds.

`comparison_lrs` computes each comparison's LR, and `mean_lrs` the LR of several. `flag_rules` says what can
be wrong, `withholding` what follows from that, and `wording` puts a finding into sentences.
"""
