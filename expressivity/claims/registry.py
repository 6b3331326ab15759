"""Every claim, by id."""

from expressivity.claims import (
    distance,
    edge_labels,
    figures,
    hierarchy,
    higher_order,
    lemmas,
    links,
    upper_bound,
    variants,
)

CLAIMS = {
    claim.id: claim
    for claim in (
        upper_bound.LEMMA_2,
        upper_bound.THEOREM_3,
        lemmas.LEMMA_4,
        lemmas.LEMMA_5,
        lemmas.COROLLARY_6,
        lemmas.LEMMA_7,
        lemmas.COROLLARY_8,
        lemmas.COROLLARY_9,
        figures.FIGURE_2,
        figures.FIGURE_3A,
        figures.FIGURE_3B,
        figures.FIGURE_3C,
        upper_bound.REGULAR_GRAPHS,
        variants.UNLABELLED_COLLAPSE,
        variants.DEGREE_RECOVERS_SUM,
        upper_bound.READOUT_KERNEL,
        variants.ATTENTION,
        variants.LSTM,
        upper_bound.GIN_0_GAP,
        edge_labels.EDGE_LABELS,
        *higher_order.NETWORKS,
        hierarchy.HIERARCHY,
        hierarchy.COUNTING,
        links.LINK_DECODERS,
        links.MARKING,
        links.ARCS_IN,
        distance.DISTANCE_ZERO,
        distance.DISTANCE_BOUND,
    )
}
