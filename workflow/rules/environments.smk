"""Building, solving and analysing the environments."""


rule build_environment:
    output:
        "results/build_environment/{key}.npz",
    log:
        "results/build_environment/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Building {params.about}"
    run:
        carry_out(rule, log, threads)


rule solve_environment:
    input:
        model=made_by("build_environment"),
    output:
        "results/solve_environment/{key}.npz",
    log:
        "results/solve_environment/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Solving {params.about}"
    run:
        carry_out(rule, log, threads)


rule modify_environment:
    input:
        model=made_by("build_environment"),
    output:
        "results/modify_environment/{key}.npz",
    log:
        "results/modify_environment/{key}.log",
    params:
        about=about,
    threads: cores
    resources:
        mem_mb=memory,
    message:
        "Finding subgoals and bad states in {params.about}"
    run:
        carry_out(rule, log, threads)


rule shield_environment:
    input:
        model=made_by("build_environment"),
    output:
        "results/shield_environment/{key}.npz",
    log:
        "results/shield_environment/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Finding the safe actions in {params.about}"
    run:
        carry_out(rule, log, threads)


rule probe_simulator:
    output:
        "results/probe_simulator/{key}.npz",
    log:
        "results/probe_simulator/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Probing the simulator of {params.about}"
    run:
        carry_out(rule, log, threads)


rule assess_policy:
    input:
        model=made_by("build_environment"),
    output:
        "results/assess_policy/{key}.npz",
    log:
        "results/assess_policy/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Assessing {params.about}"
    run:
        carry_out(rule, log, threads)


rule assess_references:
    input:
        model=made_by("build_environment"),
        solution=made_by("solve_environment"),
    output:
        "results/assess_references/{key}.npz",
    log:
        "results/assess_references/{key}.log",
    params:
        about=about,
    resources:
        mem_mb=memory,
    message:
        "Sampling the best policy's returns on {params.about}"
    run:
        carry_out(rule, log, threads)


rule analysis:
    """A target: stop before any learning."""
    input:
        results_of("solve_environment", "modify_environment", "shield_environment", "probe_simulator", "assess_policy"),
