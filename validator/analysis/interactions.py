"""How strongly features act together."""

from validator.analysis.scorer import structure_of
from validator.context import Context, shared
from validator.methods.interactions import Interactions, h_statistics


@shared
def interaction_strengths(ctx: Context) -> Interactions:
    scorer = structure_of(ctx)
    rng = ctx.rng("interactions")
    most_rows, donors = scorer.interaction_sizes(len(ctx.data.rows))
    rows = ctx.data.rows.representative(most_rows, rng)
    return h_statistics(scorer, rows, [rng.permutation(rows) for _ in range(donors)])
