"""Which of a figure's keys each measure reads."""

from explorer.lessons.figures import MEASURES_NEEDING_TEST_SET

_COST_MEASURES = ("parameters", "multiply_adds", "kept", "kept_per_token")
ROLE_MEASURES = ("silenced", "others_silenced", "role_count", "role_weight")
_REACH_MEASURES = ("least_reach", "most_reach")
_STEP_MEASURES = ("loss_drop", "moved", "nudge_difference")
_HEAD_MEASURES = (*ROLE_MEASURES, *_REACH_MEASURES, "overlap", "finds", "patched")
MEASURES_USING_FIELD = {
    "test": ("accuracy", *MEASURES_NEEDING_TEST_SET),
    "layer": ("gradient", "moved", "lens", *_COST_MEASURES, *_HEAD_MEASURES),
    "head": _HEAD_MEASURES,
    "role": ROLE_MEASURES,
    "example": ("probability", "lens", "patched", *_REACH_MEASURES, *_STEP_MEASURES),
    "second": ("patched",),
    "answer": ("probability", "ends_in"),
    "sampling": ("variety", "copied", "garbled", "ends_in"),
    "distance": ("input_gradient",),
    "length": (*_COST_MEASURES, "full_map"),
    "width": (*_COST_MEASURES, "full_map"),
}
