//! `sharplaw inspect`.

use serde_json::{Value, json};

use crate::support::{Scratch, checkout, close};

fn inspect(scratch: &Scratch, args: &[&str]) -> Value {
    let finished = scratch.sharplaw(&[&["inspect", "--json"], args].concat());
    serde_json::from_str(&finished.exits(0).stdout).unwrap()
}

#[test]
fn every_standard_activation_gets_the_verdicts_that_its_formula_implies() {
    let meet_4_2 = "atan blend cos erf gabor gaussian gelu gelu_tanh log_cosh mish sigmoid silu \
                    sin softplus tanh tanh_published";
    let meet_5_1 = "cos gabor gaussian hermite2 log_cosh square";
    let kinked = "abs elu hard_tanh leaky_relu relu selu softsign squared_relu";
    let scratch = Scratch::new();
    let mut seen = 0;
    for entry in checkout("plugins").read_dir().unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = file.strip_suffix(".toml") else {
            continue;
        };
        let profile = inspect(&scratch, &[name]);
        let among = |list: &str| list.split(' ').any(|listed| listed == name);
        assert_eq!(
            profile["assumption_4_2"]["holds"],
            among(meet_4_2),
            "{profile}"
        );
        assert_eq!(
            profile["assumption_5_1"]["holds"],
            among(meet_5_1),
            "{profile}"
        );
        assert_eq!(profile["kinks"] != json!([]), among(kinked), "{profile}");
        let doubted = profile["notes"]
            .to_string()
            .contains("not φ's own derivative");
        assert_eq!(doubted, name == "tanh_published", "{profile}");
        seen += 1;
    }
    assert!(seen >= 30);
}

#[test]
fn the_json_of_relu_holds_its_closed_forms() {
    let relu = inspect(&Scratch::new(), &["relu"]);
    let density = std::f64::consts::TAU.sqrt().recip();
    for (pointer, expected) in [
        ("/odd_share", 0.5),
        ("/moments/mu1", 0.5),
        ("/moments/m2", density),
        ("/moments/e1", 0.5),
        ("/hermite/4", -density / 24f64.sqrt()),
    ] {
        let found = relu.pointer(pointer).and_then(Value::as_f64).unwrap();
        assert!(close(found, expected, 1e-10), "{pointer} is {found}");
    }
    assert_eq!(relu["parity"], "neither");
    assert_eq!(
        relu["lipschitz"],
        json!({"value": 1.0, "first": null, "second": null})
    );
    assert_eq!(
        relu["kinks"],
        json!([{"x": 0.0, "derivative": 1, "kind": "jump", "size": 1.0}])
    );
}

#[test]
fn a_name_a_formula_and_a_manifest_agree() {
    let scratch = Scratch::new();
    scratch.write(
        "mine.toml",
        "name = 'mine'\nformula = 'a * x^2'\n[params]\na = 5",
    );
    let moments = |args: &[&str]| inspect(&scratch, args)["moments"].clone();
    assert_eq!(moments(&["x^2"]), moments(&["square"]));
    assert_eq!(
        moments(&["mine.toml", "--param", "a=-1"]),
        moments(&["-x^2"])
    );
}

#[test]
fn the_text_gives_the_verdicts_and_says_that_they_are_numerical() {
    let text = Scratch::new().sharplaw(&["inspect", "x^2"]).exits(0).stdout;
    for sentence in [
        "Assumption 4.2 fails: φ is not Lipschitz.",
        "Assumption 5.1 holds",
        "Theorem 5.4 applies",
        "Checked numerically, not proved",
    ] {
        assert!(text.contains(sentence), "{text}");
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let scratch = Scratch::new();
    scratch.write("broken.toml", "name = ");
    for (args, cause) in [
        (&["rleu"][..], "relu"),
        (&["absent.toml"], "absent.toml"),
        (&["broken.toml"], "broken.toml"),
        (&["log(x)"], "x = "),
        (&["1/(x - 0.777)"], "x = 0.777"),
        (&["exp(x^2/4)"], "grows too fast"),
        (&["blend", "--param", "t=nan"], "finite number"),
        (&["blend", "--param", "zeta=1"], "zeta"),
    ] {
        let finished = scratch.sharplaw(&[&["inspect"], args].concat());
        assert_eq!(finished.exits(2).says(cause).stdout, "");
    }
}

#[test]
fn a_manifests_extension_may_be_in_capitals() {
    let scratch = Scratch::new();
    scratch.write(
        "mine/soft.TOML",
        "name = 'soft'\nformula = 'x / (1 + abs(x))'",
    );
    assert_eq!(inspect(&scratch, &["mine/soft.TOML"])["activation"], "soft");
    let listed = scratch.sharplaw(&["activations", "mine"]).exits(0);
    assert!(listed.stdout.contains("soft.TOML"));
}
