"""Tables, figures and the page."""


rule export_environment:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
    output:
        "results/export_environment/{key}.zip",
    log:
        "results/export_environment/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Exporting {params.about}"
    run:
        carry_out(rule, log, threads)


rule draw_task:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
    output:
        "results/draw_task/{key}.zip",
    log:
        "results/draw_task/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Drawing the task {params.about}"
    run:
        carry_out(rule, log, threads)


rule draw_environment:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
        shield=made_by("shield_environment"),
        runs=made_by("learn_primary", "learn_merged"),
        real_returns=made_by("run_simulator"),
    output:
        "results/draw_environment/{key}.zip",
    log:
        "results/draw_environment/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Drawing {params.about}"
    run:
        carry_out(rule, log, threads)


rule draw_live:
    input:
        problem=made_by("probe_simulator"),
        runs=made_by("learn_live"),
    output:
        "results/draw_live/{key}.zip",
    log:
        "results/draw_live/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Drawing {params.about}"
    run:
        carry_out(rule, log, threads)


rule draw_study:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
        shield=made_by("shield_environment"),
        runs=made_by("learn_primary", "learn_merged"),
        real_returns=made_by("run_simulator"),
        live_problems=made_by("probe_simulator"),
        live_runs=made_by("learn_live"),
    output:
        "results/draw_study/{key}.zip",
    log:
        "results/draw_study/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Drawing the figures across tasks"
    run:
        carry_out(rule, log, threads)


rule write_report:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
        shield=made_by("shield_environment"),
        runs=made_by("learn_primary", "learn_merged"),
        real_returns=made_by("run_simulator"),
        live_problems=made_by("probe_simulator"),
        live_runs=made_by("learn_live"),
        figures=made_by("draw_task", "draw_environment", "draw_live", "draw_study"),
        exports=made_by("export_environment"),
    output:
        "results/write_report/{key}.zip",
    log:
        "results/write_report/{key}.log",
    params:
        about=about,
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
        report=made_by("write_report"),
        figures=made_by("draw_task", "draw_environment", "draw_live", "draw_study"),
        exports=made_by("export_environment"),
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
