//! Gradient descent, the trained network, attacks, centring and infinite width, each against a
//! route that shares no code with it.

use crate::support::{Finished, Row, Scratch, close, number, rows};

fn config(model: &str, rest: &str) -> String {
    format!(
        "trials = 1\n[data]\nsource = 'gaussian'\nd = 24\nn = 20\ntest_points = 4\n[model]\n{model}\n{rest}"
    )
}

fn gap(row: &Row, reference: &Row, column: &str) -> f64 {
    (number(row, column) / number(reference, column) - 1.0).abs()
}

#[test]
fn gradient_descent_reaches_the_direct_solution_with_and_without_a_ridge() {
    let scratch = Scratch::new();
    let config = config(
        "kind = ['rf', 'ntk']\nactivation = ['tanh', 'square']\nk = 600",
        "[solver]\nridge = [0, 0.01]",
    );
    let descended = scratch.run("gd", &config, &["--set", "solver.method='gd'"]);
    for (row, direct) in descended.iter().zip(scratch.run("direct", &config, &[])) {
        assert_eq!(
            (row["solver"].as_str(), row["stop"].as_str()),
            ("gd", "converged")
        );
        assert!(
            gap(row, &direct, "sensitivity") < 1e-6,
            "{row:?} is not {direct:?}"
        );
    }
}

#[test]
fn descent_that_runs_out_of_steps_is_a_failed_cell() {
    let scratch = Scratch::new();
    scratch.write(
        "c.toml",
        config(
            "kind = ['rf', 'network']\nactivation = 'tanh'\nk = 100",
            "[solver]\nmethod = 'gd'\nmax_steps = 3",
        ),
    );
    scratch
        .sharplaw(&["run", "c.toml", "--out", "out"])
        .exits(1);
    let rows = rows(&scratch.path("out/results.csv"));
    assert!(
        rows.len() == 2
            && rows
                .iter()
                .all(|row| row["status"].contains("ran out of steps"))
    );
}

#[test]
fn the_network_tends_to_ntk_as_its_output_scale_grows() {
    let model =
        "kind = ['ntk', 'network']\nactivation = 'tanh'\nk = 30\noutput_scale = [0.3, 3, 30]";
    let rows = Scratch::new().run("lazy", &config(model, ""), &[]);
    let (ntk, networks): (Vec<&Row>, Vec<&Row>) =
        rows.iter().partition(|row| row["model"] == "ntk");
    let gaps: Vec<f64> = networks
        .iter()
        .map(|row| gap(row, ntk[0], "sensitivity"))
        .collect();
    assert!(
        gaps[2] < 0.02 && gaps[2] < gaps[1] && gaps[1] < gaps[0],
        "{gaps:?}"
    );
    // In the lazy regime the weights move as 1/s.
    assert!(close(
        number(networks[1], "weight_movement"),
        10.0 * number(networks[2], "weight_movement"),
        0.01
    ));
}

#[test]
fn a_small_attack_gains_delta_times_s_on_every_model() {
    let scratch = Scratch::new();
    let measure = "[measure]\nextra = ['attack']\ndelta = [1e-5, 0.2]";
    let finite = scratch.run(
        "finite",
        &config(
            "kind = ['rf', 'ntk', 'network']\nactivation = 'tanh'\nk = 80",
            measure,
        ),
        &[],
    );
    let limit = config(
        "kind = ['rf', 'ntk']\nactivation = 'erf'\nk = 'inf'",
        &format!("{measure}\nscale = 'sqrt_d'"),
    );
    for row in finite.iter().chain(&scratch.run("limit", &limit, &[])) {
        let [delta, shift, s] =
            ["delta", "attack_shift", "sensitivity"].map(|column| number(row, column));
        assert!(
            close(shift / delta, s, if delta < 0.1 { 1e-3 } else { 0.5 }),
            "{row:?}"
        );
        assert!(number(row, "lipschitz_lower") > s && number(row, "average_stability") < shift);
    }
}

#[test]
fn the_attack_on_a_linear_model_is_exact() {
    let config = config(
        "kind = ['rf', 'ntk']\nactivation = 'x'\nk = 50",
        "[measure]\nextra = ['attack']\ndelta = [0.1, 2]",
    );
    for row in Scratch::new().run("linear", &config, &[]) {
        let s = number(&row, "sensitivity");
        assert!(
            close(
                number(&row, "attack_shift"),
                number(&row, "delta") * s,
                1e-10
            ),
            "{row:?}"
        );
        assert!(close(number(&row, "lipschitz_lower"), s, 1e-10));
    }
}

#[test]
fn centring_removes_a_constant_from_the_activation_on_every_route() {
    let scratch = Scratch::new();
    let model = "kind = 'rf'\nactivation = ['square', 'x^2 + 5']\nk = [100, 'inf']";
    for source in ["gaussian", "hypercube"] {
        let set = format!("data.source='{source}'");
        let rows = scratch.run(
            source,
            &config(model, "[measure]\nextra = ['spectrum', 'interaction']"),
            &["--set", &set],
        );
        let (plain, raised): (Vec<&Row>, Vec<&Row>) =
            rows.iter().partition(|row| row["activation"] == "square");
        for (plain, raised) in plain.iter().zip(raised) {
            for column in [
                "centered_lambda_min",
                "centered_lambda_max",
                "centered_a_fro",
                "interaction_fro",
            ] {
                assert!(
                    gap(raised, plain, column) < 1e-7,
                    "{column}: {raised:?} is not {plain:?}"
                );
            }
            assert!(number(plain, "centered_lambda_max") < number(plain, "lambda_max"));
        }
    }
}

#[test]
fn wide_models_approach_infinite_width() {
    let model = "kind = ['rf', 'ntk']\nactivation = 'softplus'\nk = [100, 40000, 'inf']";
    let rows = Scratch::new().run(
        "wide",
        &config(
            model,
            "[solver]\nridge = 0.01\n[measure]\nextra = ['spectrum', 'interaction']",
        ),
        &[],
    );
    for widths in rows.chunks(3) {
        let [narrow, wide, limit] = widths else {
            panic!("three widths a model")
        };
        assert_eq!((limit["k"].as_str(), limit["p"].as_str()), ("inf", "inf"));
        assert!(gap(wide, limit, "sensitivity") < 0.02 && gap(wide, limit, "a_fro") < 0.02);
        assert!(gap(wide, limit, "a_fro") < gap(narrow, limit, "a_fro"));
        for column in ["lambda_max", "interaction_fro"] {
            assert!(
                close(
                    number(wide, column) / number(wide, "p"),
                    number(limit, column),
                    0.03
                ),
                "{column}"
            );
        }
    }
}

#[test]
#[ignore = "needs python3 with NumPy"]
fn numpy_finds_the_reported_sensitivity_from_the_saved_arrays() {
    let scratch = Scratch::new();
    let model = "kind = 'rf'\nactivation = 'tanh'\nk = 70";
    let rows = scratch.run("saved", &config(model, "[measure]\nsave = true"), &[]);
    let script = "import glob, numpy as np\n\
        a = np.load(glob.glob('saved/arrays/*.npz')[0])\n\
        h = np.tanh(a['X'] @ a['W'].T)\n\
        theta = np.linalg.pinv(h) @ a['Y']\n\
        g = (theta / np.cosh(a['Z'] @ a['W'].T) ** 2) @ a['W']\n\
        assert np.allclose(theta, h.T @ a['alpha']) and np.allclose(g, a['gradients'])\n\
        print(np.mean(np.linalg.norm(a['Z'], axis=1) * np.linalg.norm(g, axis=1)))";
    let mut python = std::process::Command::new("python3");
    python.args(["-c", script]).current_dir(scratch.path(""));
    let found = Finished::of(&mut python).exits(0).stdout;
    let reported = number(&rows[0], "sensitivity");
    assert!(close(found.trim().parse().unwrap(), reported, 1e-10));
}
