"""How typed words such as "black" or "on grass" reorder the photos of a subject."""

from torch import Tensor

WEIGHT, WEIGHT_ON_SUBJECT = 0.5, 0.3
FULL_FIT = 0.75  # of the way from the subject's average photo to the one that fits the words best
ON_SUBJECT_RAMP = 0.6, 0.9  # of the best subject score: where a photo comes to count as the subject
MIN_MARGIN = 0.02  # cosine, so that words which fit no photo choose none
ON_SUBJECT_BONUS = 0.05  # keeps a dog that the words don't fit ahead of other subjects
NAME_COSINE, FAR_LESS = 0.3, 0.5


def description_score(cosines: Tensor, subject: Tensor) -> Tensor:
    """N bonuses from N cosines with the words, mostly for photos with a high `subject` score, or "yellow"
    would turn a flower into bananas. It saturates, so that the pose still orders the photos that fit well.
    """
    on_subject = _on_subject(subject)
    margin = cosines - on_subject @ cosines / on_subject.sum().clamp(min=1)
    fit = (margin / (FULL_FIT * (on_subject * margin).max().clamp(min=MIN_MARGIN))).clamp(0, 1)
    return WEIGHT * cosines + on_subject * (ON_SUBJECT_BONUS + WEIGHT_ON_SUBJECT * fit)


def names_another_subject(cosines: Tensor, subject: Tensor) -> bool:
    """Whether words fit some photo as well as a name would, and those of the drawn subject far less."""
    best = cosines.max()
    return bool(best > NAME_COSINE and (_on_subject(subject) * cosines).max() < FAR_LESS * best)


def _on_subject(subject: Tensor) -> Tensor:
    """N weights in 0..1: how far each photo counts as showing the subject."""
    low, high = ON_SUBJECT_RAMP
    return ((subject / subject.max().clamp(min=1e-3) - low) / (high - low)).clamp(0, 1)
