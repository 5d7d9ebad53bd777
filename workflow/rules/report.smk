"""Tables, figures and the page."""


rule export_environment:
    input:
        upstream,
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
    shell:
        RUN


rule draw_environment:
    input:
        upstream,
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
    shell:
        RUN


rule write_report:
    input:
        upstream,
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
    shell:
        RUN


rule publish_report:
    """Every study has the page's copy as an output, so Snakemake's lock lets only one run in a folder.

    The page itself is no output, because Snakemake deletes those, and it may be a file of the user's.
    """
    input:
        SCHEDULE.last.inputs,
    output:
        SCHEDULE.last.output,
        report("results/publish_report/index.html", category="Report", labels={"page": "The whole report"}),
    log:
        str(Path(SCHEDULE.last.output).with_suffix(".log")),
    params:
        order=str(Path(SCHEDULE.last.output).with_suffix(".json")),
    localrule: True
    message:
        "Publishing the report"
    shell:
        SCRIPT + " {params.order:q} > {log:q} 2>&1 && cat {log:q}"
