"""The verb that only reads."""

from evalstats_core.loading.inputs import Inputs
from evalstats_core.loading.verbs import verb
from evalstats_core.options import ReadOptions
from evalstats_core.table.model import Table


@verb
def load(inputs: Inputs, options: ReadOptions) -> Table:
    """Read logs and tables into one long table.

    Returns
    -------
    Table
        Its `frame` has a row for each model, task, item, epoch and metric. Any verb takes it as a source.

    Examples
    --------
    >>> load({"old": [1, 0, 0], "new": [1, 1, 0]}).models
    ('new', 'old')
    """
    return inputs.load(options)
