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
    """The page is an output of every study, so Snakemake's lock lets only one run in a folder."""
    input:
        [str(job.output) for job in PLAN.publish.inputs],
    output:
        str(PLAN.publish.output),
        report("reports/index.html", category="Report", labels={"page": "The whole report"}),
    log:
        str(PLAN.publish.output.with_suffix(".log")),
    params:
        order=str(PLAN.publish.order_file),
    localrule: True
    message:
        "Publishing the report"
    shell:
        SCRIPT + " {params.order:q} > {log:q} 2>&1 && cat {log:q}"
