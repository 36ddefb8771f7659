# English connectives and their usual senses in pdtb3, by the last level's name. Arg2 is the connective's clause.
# The numbers are rough tenths of its uses. A language model wrote the table from its knowledge of English: it is
# model-labelled, and was counted from no corpus. Connectives are spelt as text handling gives them.
- senses: {Conjunction: 10}
  connectives: >-
    and, also, and also, additionally, in addition, in addition to, moreover, furthermore, further, besides, plus, as
    well, as well as, too, but also, nor, separately, what is more, what 's more, on top of that, along with, not to
    mention, let alone
- senses: {Reason: 10}
  connectives: >-
    because, because of, due to, owing to, thanks to, on account of, as a result of, as a consequence of, in view of,
    in light of, in the light of, by virtue of, by reason of, given, given that, seeing that, seeing as, considering,
    considering that, inasmuch as, on the grounds that, for the reason that, now that, after all, in that
- senses: {Result: 10}
  connectives: >-
    therefore, thus, hence, consequently, accordingly, as a result, as a consequence, in consequence, for this reason,
    for that reason, because of this, because of that, that is why, that 's why, this is why, which is why, ergo,
    wherefore, as such, with the result that, it follows that
- {senses: {Result: 9, Arg2-as-goal: 1}, connectives: so}
- {senses: {Result: 6, Arg1-as-manner: 4}, connectives: "thereby, in this way, in doing so, in so doing"}
- {senses: {Arg2-as-goal: 7, Result: 3}, connectives: "so that, that way"}
- senses: {Arg2-as-goal: 10}
  connectives: >-
    in order, in order to, in order that, in order for, so as, so as to, for the purpose of, for the sake of, with the
    aim of, with a view to, to this end, to that end, in the hope that, in the hope of
- {senses: {Arg2-as-goal: 6, Arg1-as-negcond: 4}, connectives: "lest, for fear that, for fear of"}
- senses: {Arg2-as-cond: 10}
  connectives: >-
    if, only if, provided, provided that, providing, providing that, as long as, so long as, on condition that, on the
    condition that, assuming, assuming that, supposing, suppose, in case, in case of, in the event that, in the event
    of, depending on, depending upon
- {senses: {Arg1-as-cond: 10}, connectives: "in that case, in which case, if so"}
- {senses: {Arg2-as-negcond: 10}, connectives: "unless, barring, failing"}
- {senses: {Arg1-as-negcond: 7, Disjunction: 2, Arg1-as-excpt: 1}, connectives: "otherwise, or else, else, failing that"}
- senses: {Arg1-as-denier: 9, Contrast: 1}
  connectives: >-
    although, even though, even if, despite, in spite of, despite the fact that, notwithstanding, regardless of,
    irrespective of, no matter, albeit, much as, even when
- {senses: {Arg1-as-denier: 6, Arg2-as-denier: 3, Contrast: 1}, connectives: though}
- senses: {Arg2-as-denier: 9, Contrast: 1}
  connectives: >-
    nevertheless, nonetheless, yet, and yet, still, even so, all the same, regardless, anyway, that said, having said
    that, be that as it may, despite this, despite that, in spite of this, in spite of that
- {senses: {Arg2-as-denier: 7, Contrast: 3}, connectives: "but, however"}
- senses: {Contrast: 10}
  connectives: >-
    whereas, in contrast, by contrast, in contrast to, conversely, on the other hand, by comparison, in comparison, on
    the contrary, unlike, as opposed to
- {senses: {Similarity: 10}, connectives: "similarly, likewise, just as, in the same way, by the same token, equally"}
- {senses: {Disjunction: 10}, connectives: "or, alternatively, as an alternative"}
- {senses: {Equivalence: 8, Arg2-as-detail: 2}, connectives: "in other words, that is, that is to say, i e, put differently"}
- {senses: {Arg2-as-instance: 10}, connectives: "for example, for instance, e g, such as, as an example, to illustrate"}
- {senses: {Arg2-as-detail: 10}, connectives: "specifically, more specifically, in particular, namely, particularly, to wit"}
- {senses: {Arg1-as-detail: 8, Result: 2}, connectives: "in short, in sum, in summary, in brief, all in all, to sum up"}
- {senses: {Arg2-as-excpt: 10}, connectives: "except, except that, except for, except when, apart from, aside from, other than, save that"}
- {senses: {Arg2-as-subst: 10}, connectives: "instead, rather, but rather, but instead"}
- {senses: {Arg1-as-subst: 10}, connectives: "instead of, rather than, in place of, in lieu of"}
- {senses: {Arg2-as-manner: 8, Reason: 2}, connectives: "by, by means of, by way of"}
- {senses: {Arg2-as-manner: 6, Similarity: 4}, connectives: "as if, as though"}
- senses: {Precedence: 10}
  connectives: >-
    before, until, afterwards, later, later on, subsequently, thereafter, whereupon, thereupon, after that, after which,
    next, eventually, prior to, and then, at which point, by the time
- {senses: {Precedence: 9, Conjunction: 1}, connectives: then}
- senses: {Succession: 10}
  connectives: after, as soon as, ever since, previously, earlier, beforehand, before that, following, subsequent to
- {senses: {Succession: 8, Arg2-as-cond: 2}, connectives: "once, upon"}
- {senses: {Synchronous: 10}, connectives: "simultaneously, in the meantime, concurrently, all the while, during"}
- {senses: {Synchronous: 6, Conjunction: 2, Contrast: 2}, connectives: "meanwhile, at the same time"}
- {senses: {Synchronous: 5, Arg2-as-cond: 3, Succession: 2}, connectives: "when, whenever"}
- {senses: {Synchronous: 4, Contrast: 3, Arg1-as-denier: 3}, connectives: while}
- {senses: {Synchronous: 4, Reason: 4, Arg2-as-manner: 1, Similarity: 1}, connectives: as}
- {senses: {Reason: 7, Succession: 3}, connectives: since}
