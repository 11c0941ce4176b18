"""`knn-workbench fit`: keep a model in a file."""

from argparse import Namespace
from itertools import chain

from knn_core.api import fit_digits
from knn_core.cli.models import fitting_choices, model_fields, model_lines, settings_of, table_model
from knn_core.cli.report import Report, terminal_progress
from knn_core.cli.tables import training_fields, training_lines
from knn_core.digits.files.paths import title_of
from knn_core.errors import InputError
from knn_core.wording import count_of


def run(args: Namespace) -> Report:
    if args.digits:
        with terminal_progress("Fitting") as progress:
            model = fit_digits(
                args.files, args.pixels, settings_of(args), args.k, progress, **fitting_choices(args)
            )
        name = title_of(args.files)
    elif len(args.files) != 1:
        raise InputError(f"fit takes one table, but {len(args.files)} files were given (see --help).")
    elif args.pixels:
        raise InputError("--pixels goes with --digits only.")
    else:
        args.train = args.files[0]
        name, model = str(args.train), table_model(args)
    model.save(args.output)
    rows = count_of(len(model.training), "training row")
    saved = f"Model written to {args.output}. It holds the {rows}: share it as you would share them."
    return Report(
        training_fields(model.training, model.notes) | model_fields(model) | {"model": str(args.output)},
        chain(training_lines(name, model.training, model.notes), model_lines(model), [saved]),
    )
