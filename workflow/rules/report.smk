"""Tables, figures and the page."""

from qrl.scheduling.outputs import OUTPUTS


# A rule for each kind of file in a task's folder: export_environment, draw_task, draw_environment and draw_tree.
for registered in OUTPUTS:

    rule:
        name:
            registered.stage
        input:
            made_by(),
        output:
            f"results/{registered.stage}/{{key}}.zip",
        log:
            f"results/{registered.stage}/{{key}}.log",
        params:
            about=about,
        resources:
            mem_mb=memory,
        message:
            f"{registered.doing} {{params.about}}"
        run:
            carry_out(rule, log, threads)


rule draw_study:
    input:
        made_by(),
    output:
        "results/draw_study/{key}.zip",
    log:
        "results/draw_study/{key}.log",
    resources:
        mem_mb=memory,
    message:
        "Drawing the figures across tasks"
    run:
        carry_out(rule, log, threads)


rule write_report:
    input:
        made_by(),
    output:
        "results/write_report/{key}.zip",
    log:
        "results/write_report/{key}.log",
    resources:
        mem_mb=memory,
    message:
        "Writing the report"
    run:
        carry_out(rule, log, threads)


rule publish_report:
    """Every study has the page's copy as an output, so Snakemake's lock lets only one run in a folder.

    The page itself is no output, because Snakemake deletes those, and it may be a file of the user's.
    """
    input:
        made_by(),
    output:
        SCHEDULE.last.output,
        report("results/publish_report/index.html", category="Report", labels={"page": "The whole report"}),
        report(
            directory(FIGURES),
            patterns=["{number}/{name}.png"],
            caption="../report/figure.rst",
            category=lambda wildcards: about_figure(wildcards)["task"],
            labels=lambda wildcards: {"figure": about_figure(wildcards)["title"]},
        ),
    log:
        str(Path(SCHEDULE.last.output).with_suffix(".log")),
    localrule: True
    message:
        "Publishing the report"
    run:
        carry_out(rule, log)
        print(Path(log[0]).read_text("utf-8"), end="")
