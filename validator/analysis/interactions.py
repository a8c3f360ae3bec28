"""How strongly features act together."""

from validator.analysis.scorer import scorer_of
from validator.context import Context, shared
from validator.methods.interactions import Interactions, h_statistics


@shared
def interaction_strengths(ctx: Context) -> Interactions:
    rng, (most, donors) = (
        ctx.rng("interactions"),
        scorer_of(ctx).interaction_sizes(len(ctx.data.rows)),
    )
    rows = ctx.data.rows.representative(most, rng)
    return h_statistics(scorer_of(ctx), rows, [rng.permutation(rows) for _ in range(donors)])
