"""The simulated files of ``evidstat example``."""

import numpy as np

_SPEAKERS = 60
_RECORDINGS = 6
_DIMENSIONS = 24
_PANES = 120
_FRAGMENTS = 6
_USUAL_PPM = {"K": 900, "Ti": 300, "Mn": 110, "Sr": 55, "Zr": 45}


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


def measurements_csv() -> str:
    """Simulated trace elements in fragments of glass, in ppm, as CSV. The same text every time.

    On a log scale, each pane is a point near one of three makers, and each fragment is that point
    plus noise. Some panes are more even than others.
    """
    rng, elements = np.random.RandomState(2025), len(_USUAL_PPM)
    makers = np.log(list(_USUAL_PPM.values())) + 0.4 * rng.normal(size=(3, elements))
    maker = rng.randint(3, size=_PANES)
    panes = makers[maker] + np.array([0.04, 0.08, 0.2])[maker, None] * rng.normal(
        size=(_PANES, elements)
    )
    noise = 0.035 * rng.lognormal(0, 0.35, (_PANES, 1, 1))
    ppm = np.exp(panes[:, None] + noise * rng.normal(size=(_PANES, _FRAGMENTS, elements)))
    lines = [",".join(["item", "fragment", *_USUAL_PPM])]
    for pane, fragment in np.ndindex(_PANES, _FRAGMENTS):
        values = ",".join(f"{value:.1f}" for value in ppm[pane, fragment])
        lines.append(f"pane{pane + 1:03},{fragment + 1},{values}")
    return "\n".join(lines) + "\n"
