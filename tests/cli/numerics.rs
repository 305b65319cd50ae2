//! Singular kernels, unusable activations, and the memory budget.

use crate::support::{Finished, Row, Scratch, number, rows};

fn run(model: &str, data: &str, flags: &[&str]) -> (Finished, Vec<Row>) {
    let scratch = Scratch::new();
    scratch.write(
        "c.toml",
        format!("trials = 2\n[data]\nsource = 'gaussian'\n{data}\n[model]\n{model}"),
    );
    let finished = scratch.sharplaw(&[&["run", "c.toml", "--out", "out"], flags].concat());
    let results = scratch.path("out/results.csv");
    (
        finished,
        if results.exists() {
            rows(&results)
        } else {
            Vec::new()
        },
    )
}

#[test]
fn a_singular_kernel_gets_least_squares_with_its_rank_and_one_warning() {
    let (finished, rows) = run(
        "kind = 'rf'\nactivation = ['tanh', 'square', 'x']\nk = [12, 300]",
        "d = 6\nn = 30",
        &[],
    );
    assert_eq!(finished.exits(0).stderr.matches("minimum-norm").count(), 1);
    for row in &rows {
        let span: f64 = match row["activation"].as_str() {
            "x" => 6.0,
            "square" => 21.0,
            _ => 30.0,
        };
        assert_eq!(number(row, "rank"), span.min(number(row, "k")), "{row:?}");
        assert_eq!(row["solver"] == "min_norm", number(row, "rank") < 30.0);
        assert!(number(row, "residual") < 1e-9);
        assert!(row["predicted"].is_empty());
    }
}

#[test]
fn an_activation_that_is_unusable_near_zero_is_refused() {
    for bad in ["log(x)", "exp(x^4)", "1/x", "sqrt(x + 3)"] {
        let model = format!("kind = 'rf'\nactivation = ['{bad}', 'tanh']\nk = 2000");
        let (finished, rows) = run(&model, "d = 8\nn = 40", &[]);
        finished.exits(2).says(bad).says("x = ");
        assert!(rows.is_empty());
    }
}

#[test]
fn an_activation_that_is_unusable_far_out_fails_its_own_cells_and_names_itself_and_x() {
    // Each is finite on [−8, 8]. In one dimension w·x is a product of two normals, which passes 9.
    for bad in ["sqrt(x + 8.5)", "x * sqrt(72 - x^2)"] {
        let model = format!("kind = ['rf', 'ntk']\nactivation = ['{bad}', 'tanh']\nk = [1, 20000]");
        let (finished, rows) = run(&model, "d = 1\nn = 300", &["--set", "solver.ridge=1"]);
        finished.exits(1);
        let is_hit = |row: &&Row| row["activation"] == bad && row["k"] == "20000";
        let (hit, spared): (Vec<&Row>, Vec<_>) = rows.iter().partition(is_hit);
        assert_eq!((hit.len(), spared.len()), (4, 12));
        assert!(spared.iter().all(|row| row["status"] == "ok"), "{spared:?}");
        for row in hit {
            assert!(
                row["status"].contains(bad) && row["status"].contains("x = "),
                "{row:?}"
            );
            assert_eq!(row["sensitivity"], "");
        }
    }
}

#[test]
fn a_kink_under_ntk_warns_of_jumps() {
    let model = |kind| format!("kind = '{kind}'\nactivation = ['relu', 'abs', 'tanh']\nk = 40");
    let stderr = run(&model("ntk"), "d = 8\nn = 20", &[]).0.exits(0).stderr;
    assert_eq!(stderr.matches("f has jumps").count(), 2, "{stderr}");
    assert!(
        !run(&model("rf"), "d = 8\nn = 20", &[])
            .0
            .exits(0)
            .stderr
            .contains("jumps")
    );
}

#[test]
fn raw_pixels_run_with_a_warning_about_their_size() {
    let scratch = Scratch::new();
    let row = |i: usize| {
        format!(
            "{},{},{},{}\n",
            i * 37 % 256,
            i * i * 11 % 256,
            i * 91 % 251,
            i % 2
        )
    };
    scratch.write(
        "pixels.csv",
        format!("a,b,c,y\n{}", (1..30).map(row).collect::<String>()),
    );
    let data = "[data]\nsource = 'files'\ntrain = 'pixels.csv'\nlabel = 'y'\nn = 10\n";
    scratch.write(
        "c.toml",
        format!("trials = 1\n{data}[model]\nkind = 'rf'\nactivation = 'tanh'\nk = 200"),
    );
    scratch
        .sharplaw(&["run", "c.toml"])
        .exits(0)
        .says("‖x‖ is far from √d");
}

#[test]
fn an_ill_conditioned_kernel_warns_that_digits_are_lost() {
    run(
        "kind = 'rf'\nactivation = '3e4 + tanh(x)'\nk = 300",
        "d = 10\nn = 20",
        &[],
    )
    .0
    .exits(0)
    .says("digits are lost");
}

#[test]
fn a_sweep_that_cannot_fit_is_refused_with_what_to_change() {
    let model = "kind = 'rf'\nactivation = 'tanh'\nk = 1000000";
    let (finished, rows) = run(model, "d = 200\nn = 20000", &["--memory", "1GiB"]);
    finished
        .exits(2)
        .says("GiB of memory")
        .says("lower n (20000)");
    assert!(rows.is_empty());
    // The width alone never makes it too large.
    run(
        &model.replace("1000000", "100000000"),
        "d = 200\nn = 1600",
        &["--memory", "256MiB", "--dry-run"],
    )
    .0
    .exits(0);
}

#[test]
fn a_kernel_that_turns_out_singular_finds_room_under_a_tight_budget() {
    // The whole layer would just fit, and leave nothing for the eigenvectors.
    let model = "kind = 'rf'\nactivation = 'square'\nk = 9000";
    let flags = [
        "--memory",
        "80MiB",
        "--threads",
        "1",
        "--set",
        "solver.method='gd'",
    ];
    let (finished, rows) = run(model, "d = 8\nn = 450", &flags);
    finished.exits(0);
    assert_eq!(rows[0]["rank"], "36");
}
