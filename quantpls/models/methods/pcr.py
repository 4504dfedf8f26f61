"""Principal components regression: the directions are those of greatest variance, whatever the label."""

from dataclasses import replace

from quantpls.arrays import divide
from quantpls.models.components import Components, extract, with_fixed_sign
from quantpls.models.method import Method
from quantpls.models.training import Training


def pcr(training: Training, count: int) -> Components:
    variances, axes = (training.before_controls or training).principal_axes(count)
    axes = with_fixed_sign(axes)[:, :, None]
    if training.before_controls:
        # Controls make the scores correlated, so each must be deflated by those before it.
        return extract(replace(training, joint=True), count, lambda h, _: axes[:, h])
    slopes = divide(axes[:, :, 0] @ training.xy.mT, variances[..., None])
    return Components(axes, axes, axes, slopes, variances[..., None])


METHOD = Method(
    lambda training, model: pcr(training, model.components(training.xy.shape[-1])),
    "ncomp",
    ignores_labels=True,
)
