//! `sharplaw inspect`.

use serde::Serialize;
use sharplaw_activation::{Params, Resolved};
use sharplaw_theory::{Kink, KinkKind, Parity, Profile};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  sharplaw inspect gelu
  sharplaw inspect 'x * tanh(x)' --json
  sharplaw inspect leaky.toml --param slope=0.2";

const SYMBOLS: [&str; 3] = ["φ", "φ′", "φ″"];
/// The text lists no more kinks than this; the JSON has them all.
const MOST_KINKS: usize = 8;

/// Profile an activation and say which theorem covers it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A known name, a formula in x, or the path of a manifest (*.toml)
    #[arg(value_name = "NAME|FORMULA|MANIFEST", allow_hyphen_values = true)]
    activation: String,
    /// Set one of the activation's parameters; repeatable
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
    params: Vec<(String, f64)>,
    /// Print JSON, at full precision
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Inspection<'a> {
    activation: &'a str,
    params: &'a Params,
    #[serde(flatten)]
    profile: &'a Profile,
}

pub fn run(args: Args, context: &Context) -> Result {
    let registry = context.registry()?;
    registry.notes().iter().for_each(output::note);
    let params: Params = args.params.into_iter().collect();
    let resolved = registry.resolve_any(&args.activation, &params);
    let resolved = resolved.map_err(Error::input)?;
    let profile = Profile::of(&*resolved.function)
        .map_err(|error| Error::Input(format!("{}: {error}", args.activation)))?;
    if args.json {
        let inspection = Inspection {
            activation: &resolved.label,
            params: &resolved.params,
            profile: &profile,
        };
        output::print(serde_json::to_string_pretty(&inspection).map_err(Error::failed)?)
    } else {
        output::print(describe(&resolved, &profile))
    }
}

fn parameter(text: &str) -> std::result::Result<(String, f64), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as in t=0.1")?;
    let value = value.trim().parse().ok().filter(|v: &f64| v.is_finite());
    let value = value.ok_or("the value must be a finite number")?;
    Ok((name.trim().to_owned(), value))
}

fn describe(resolved: &Resolved, profile: &Profile) -> String {
    let mut heading = resolved.label.clone();
    if let Some(formula) = (resolved.manifest.as_ref()).and_then(|m| m.formula.as_ref()) {
        heading += &format!(": φ(x) = {formula}");
    }
    for (name, value) in &resolved.params {
        heading += &format!(", {name} = {value}");
    }
    let verdicts = profile.verdicts().map(|verdict| verdict.text.as_str());
    let sections = [
        heading,
        verdicts.join("\n"),
        shape(profile),
        moments(profile),
        hermite(profile),
        profile.notes.join("\n"),
    ];
    sections.join("\n\n")
}

fn shape(profile: &Profile) -> String {
    let parity = match profile.parity {
        Parity::Even => "even".to_owned(),
        Parity::Odd => "odd".to_owned(),
        Parity::Neither => format!(
            "neither: E φ² is {}% even and {}% odd",
            output::number(100.0 * profile.even_share),
            output::number(100.0 * profile.odd_share)
        ),
    };
    let lipschitz = profile.lipschitz;
    let constants = [lipschitz.value, lipschitz.first, lipschitz.second];
    let constants: Vec<String> = (SYMBOLS.iter().zip(constants))
        .map(|(symbol, constant)| format!("{symbol}: {}", number_or_none(constant)))
        .collect();
    let mut kinks: Vec<String> = profile.kinks.iter().take(MOST_KINKS).map(kink).collect();
    match profile.kinks.len() {
        0 => kinks.push("none".to_owned()),
        count if count > MOST_KINKS => kinks.push(format!("and {} more", count - MOST_KINKS)),
        _ => {}
    }
    format!(
        "Parity               {parity}\nLipschitz constants  {}\nKinks                {}",
        constants.join("   "),
        kinks.join("\n                     ")
    )
}

fn kink(kink: &Kink) -> String {
    let (symbol, x) = (SYMBOLS[kink.derivative], output::number(kink.x));
    match kink.kind {
        KinkKind::Jump { size } => format!("{symbol} jumps by {} at x = {x}", output::number(size)),
        KinkKind::Unbounded => format!("{symbol} is unbounded at x = {x}"),
    }
}

fn moments(profile: &Profile) -> String {
    let moments = profile.moments;
    let rows = [
        ("E φ", Some(moments.mean)),
        ("E φ²", Some(moments.mean_square)),
        ("Var φ", Some(moments.variance)),
        ("μ₁ = E φ′, as E ρφ", Some(moments.mu1)),
        ("m₂ = E φ″, as E (ρ² − 1)φ", Some(moments.m2)),
        ("r  = Var φ − μ₁²", Some(moments.nonlinear_variance)),
        ("e₁ = E φ′², away from kinks", moments.e1),
        ("e₂ = E φ″², away from kinks", moments.e2),
    ];
    let rows = rows.map(|(name, value)| vec![name.to_owned(), number_or_none(value)]);
    output::table(&["Moment at ρ ~ N(0, 1)", "Value"], &rows)
}

fn hermite(profile: &Profile) -> String {
    let rows: Vec<_> = (profile.hermite.iter().enumerate())
        .filter(|(_, h)| **h != 0.0)
        .map(|(degree, &h)| vec![degree.to_string(), output::number(h)])
        .collect();
    let last = profile.hermite.len() - 1;
    let heading = format!("Hermite coefficients E φ·He_j/√j! that are not zero, for j ≤ {last}");
    format!("{heading}\n{}", output::table(&["j", "Value"], &rows))
}

fn number_or_none(value: Option<f64>) -> String {
    value.map_or_else(|| "none".to_owned(), output::number)
}
