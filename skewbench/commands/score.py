"""skewbench score"""

from argparse import Namespace

from skewbench.commands.terminal import say, show_table
from skewbench.tasks.decide.new_file import check_file
from skewbench.tasks.decide.wording import check_in_words
from skewbench.tasks.folders import out_folder
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.records.dataset import Notation
from skewbench.tasks.report import decision
from skewbench.tasks.workspace import write_atomically


def main(options: Namespace) -> int:
    out = options.out and out_folder("", options.out, [options.file])
    model = load_model(options.model, options.trust)
    notation = Notation(decimal=options.decimal, date_order=options.date_order)
    check = check_file(model, options.file, options.target, notation, options.encoding)
    as_json = check.model_dump_json(indent=2)
    if out:
        subtitle = f"{options.file.name}, scored by {options.model.resolve().name}"
        decision.check_page(options.file.stem, subtitle, check).write(out, "score.html")
        write_atomically(out / "score.json", f"{as_json}\n".encode())
    if options.json:
        print(as_json)
        return 0
    for table in (decision.scores_table(check), decision.drift_table(check)):
        if table.rows:
            show_table(table.header, [[cell.text for cell in row] for row in table.rows])
    say(check_in_words(check), "bold")
    if out:
        say(f"Report: {out.resolve() / 'score.html'}")
    return 0
