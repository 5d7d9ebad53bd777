"""Learning, before and after the merge."""


rule learn_primary:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
        shield=made_by("shield_environment"),
        probe=made_by("probe_simulator"),
        trials=made_by("learn_primary", "learn_merged"),
    output:
        "results/learn_primary/{key}.npz",
    log:
        "results/learn_primary/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Learning: {params.about}"
    run:
        carry_out(rule, log, threads)


rule merge_states:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
        shield=made_by("shield_environment"),
        primary=made_by("learn_primary"),
        trials=made_by("learn_merged"),
    output:
        "results/merge_states/{key}.npz",
    log:
        "results/merge_states/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Merging states: {params.about}"
    run:
        carry_out(rule, log, threads)


rule learn_merged:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
        shield=made_by("shield_environment"),
        primary=made_by("learn_primary"),
        merged=made_by("merge_states"),
        trials=made_by("learn_merged"),
    output:
        "results/learn_merged/{key}.npz",
    log:
        "results/learn_merged/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Learning in the merged model: {params.about}"
    run:
        carry_out(rule, log, threads)


rule run_simulator:
    input:
        model=made_by("build_environment"),
        optimum=made_by("solve_environment"),
        structure=made_by("modify_environment"),
        runs=made_by("learn_primary", "learn_merged"),
    output:
        "results/run_simulator/{key}.npz",
    log:
        "results/run_simulator/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Running in the real simulator: {params.about}"
    run:
        carry_out(rule, log, threads)


rule grow_tree:
    input:
        task=made_by("build_environment", "solve_environment", "modify_environment", "probe_simulator"),
        runs=made_by("learn_primary"),
    output:
        "results/grow_tree/{key}.npz",
    log:
        "results/grow_tree/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Searching for a decision tree for {params.about}"
    run:
        carry_out(rule, log, threads)


rule learning:
    """A target: stop before the report."""
    input:
        results_of("learn_primary", "learn_merged", "run_simulator"),
