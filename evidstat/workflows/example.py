"""The simulated speaker trials of ``evidstat example``."""

import numpy as np

_SPEAKERS = 60
_RECORDINGS = 6
_DIMENSIONS = 24


def example_csv() -> str:
    """Simulated comparisons of recordings, as CSV. The same text every time.

    Each speaker is a point near one of two voice types, and each recording is that point plus noise,
    more of it on the telephone and now and then much more. The score is the cosine between two
    recordings, so it is bounded, skewed for targets, and lumpy for non-targets.
    """
    rng = np.random.RandomState(2024)  # unlike a Generator's, its stream is fixed for good
    voices = 0.45 * rng.normal(size=(2, _DIMENSIONS))[np.arange(_SPEAKERS) % 2]
    voices += rng.normal(size=(_SPEAKERS, _DIMENSIONS))
    phone = rng.rand(_SPEAKERS, _RECORDINGS) < 0.4
    spread = np.where(phone, 0.85, 0.55) * rng.lognormal(0, 0.15, (_SPEAKERS, 1))
    spread = spread * rng.lognormal(0, 0.3, phone.shape)
    recordings = voices[:, None] + spread[:, :, None] * rng.normal(size=(*phone.shape, _DIMENSIONS))
    recordings /= np.linalg.norm(recordings, axis=2, keepdims=True)
    lines = ["speaker_a,speaker_b,channel,score,label"]
    for a in range(_SPEAKERS):
        for b in range(a, _SPEAKERS):
            takes = (
                zip(*np.triu_indices(_RECORDINGS, 1), strict=True)
                if a == b
                else rng.randint(_RECORDINGS, size=(2, 2))
            )
            for i, j in takes:
                channel = "phone" if phone[a, i] or phone[b, j] else "studio"
                score = recordings[a, i] @ recordings[b, j]
                lines.append(
                    f"s{a + 1:02},s{b + 1:02},{channel},{score:.4f},{'target' if a == b else 'nontarget'}"
                )
    return "\n".join(lines) + "\n"
