"""Every threshold of stages 3 and 4.

Those that decide take effect on a whole survey with `wayside audit -o SURVEY`. Those that associate and measure take
effect on the drives that come after.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

# From `rules.csv` of `evaluate audit`, on simulated roads with many mishaps.
RELIABILITY = {
    "SIGHTED": 0.999,
    "PLACE_EMPTY": 0.985,
    "STUMP": 0.964,
    "TRACED": 0.947,
    "ANSWERED": 0.938,
    "OCCLUDED": 0.905,
    "OVERGROWN": 0.875,
    # Those roads have no case of these.
    "LOOKS_THE_SAME": 0.8,
    "CARRIES_A_SIGN": 0.9,
    "ECHO": 0.9,
    "BEAMS_PASSED": 0.98,
}


@dataclass(frozen=True)
class Thresholds:
    # Associating. A strength is how surely and how steadily the detector answered, from 0 to 1.
    firm_strength: float = 0.55  # A fainter sighting founds no asset.
    least_worth: float = 0.25  # Nor does one with so little left, once the chance that it is a trunk is taken off.
    no_asset: float = 0.6  # A faint one that looks so much like a trunk, a fence post or a hydrant is no known asset.
    gate: float = 4  # Standard deviations between a sighting and the asset that it is.
    seam_m: float = 4  # Stretches share what stands this near their cut.
    usual_height: float = 0.15  # A reference is within this share of the asset's usual height.

    # Measuring. Shares are of the asset's strip in one view.
    search: float = 2  # Standard deviations to either side of its place that are looked through.
    best_views: int = 5  # The nearest clear views are judged; further ones add noise.
    covered_by_traffic: float = 0.3
    covered_by_scenery: float = 0.6
    leafy_sign_views: int = 2  # Plates stand before trees, where one view can find leaves at their depth by chance.
    answers_along: float = 0.25  # Of a shaft; grass and rails hide the rest.
    darkest: int = 22  # Grey levels, beyond which nothing shows.
    brightest: int = 248
    short_pole_m: float = 4  # Leaves hide the tops of taller ones, and near views cut them off.
    traced_lean_m: float = 2.5  # A longer slanting line crosses enough clutter to leave a faint trace by chance.
    telling_pole_m: float = 1  # A shorter piece under a sign may be a stay or a stand's leg, and tells no lean.
    straight_ahead_m: float = 1.5  # Beside the camera's path. Nearer to it, a sign overhead can be put far too near.
    other_line_m: float = 0.75  # A pass this far to one side of the reference's then looks for it in the wrong place.
    stand_in_m: float = 1.5  # Another sighting this near may be a part of it, or it bent over.
    neighbours_m: float = 100
    retrieved_m: float = 12.5  # The reverse check's window: half of the matching paper's sequence.

    # Deciding. Resemblance is 1 if its place stands out as the asset did, and 0 if not at all.
    listed_strength: float = 0.75  # A sighting this strong is listed, whatever it looks like,
    min_listed_asset_score: float = 0.4  # and so is one with this product of strength and probability of an asset,
    max_listed_offset_m: float = 11  # within this of the path. Further out, most weak ones are trunks and fences.
    firm_trace: float = 0.5  # A pass that has such a trace of it, but no sighting,
    answer_worth: float = 0.3  # counts so much. A sighting counts by its strength,
    borne_out: float = 1.15  # and so much in all lists a candidate.
    sure_strength: float = 0.68  # A fainter thing may be a trunk: it gets no condition, and is seldom missing.
    sure_registration: float = 0.09
    fewest_clear: int = 3  # Views, for any verdict but on a sighting.
    fewest_sweeps: int = 2  # Of the laser.
    answering_share: float = 0.6  # Of the clear views.
    hidden_share: float = 0.75  # Of the usable views.
    retrieved_share: float = 0.25
    same: float = 0.7
    gone: float = 0.45
    clearly_gone: float = 0.3  # What it takes to miss a post, or a faint asset.
    traced: float = 0.3  # A trace this strong is the asset,
    faint_trace: float = 0.15  # so is one this strong that leans or looks much as it did, and it bars `missing`;
    no_trace: float = 0.08  # and one this weak is nothing.
    vacant_trace: float = 0.12  # Anywhere in the verge around a register's row, this much bars `missing`.
    leaning_deg: float = 11  # Against gravity. It must also have
    bent_deg: float = 6  # moved by at least this against its reference, beyond all doubt about both,
    surely_leaning_deg: float = 12  # or tilt by at least this.
    whole_height: float = 0.8  # A sighting of less than this share of its reference may be a stump.
    top_showed: float = 0.6  # Shares of the views: the test must find the top in the reference,
    top_shows: float = 0.3  # not find it now,
    only_bottom_shows: float = 0.5  # and still find the bottom.
    stump_m: float = 0.55  # What may be overlooked of a missing post.
    regrown: float = 1.35  # So many times as tall as its stump, a post is a new one.
    fewest_neighbours: int = 3
    neighbours_seen: float = 0.2  # Under this share, fog or a wet lens is likelier than a road stripped bare.

    # Identifying.
    tall_pole_m: float = 6  # Few sign posts are taller.
    looks_counted: int = 9  # The latest passes.
    sure_type: float = 0.5
    possible_type: float = 0.05  # With this probability of a type of the contract, an asset stays in the contract.
    sure_name: float = 0.65  # The mean of a pass's views, and a share of all the passes' votes.
    certain_name: float = 0.9  # Before and after, for a sign to count as replaced.

    # Confidence.
    reliability: Mapping[str, float] = field(default_factory=lambda: RELIABILITY)
    even_strength: float = 0.52  # A lone sighting of this strength is as often a trunk as an asset.
    odds_per_strength: float = 10
    agreement: float = 3  # The doubt is divided by this for each adjacent pass that says the same.
    highest_confidence: float = 0.99


THRESHOLDS = Thresholds()
