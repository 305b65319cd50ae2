//! `[data]`.

use sharplaw_data::{Class, Covariance, Origin, Sampler, Spec, Teacher};
use sharplaw_formula::Formula;

use crate::axis::{Axis, Domain};
use crate::error::Result;
use crate::files;
use crate::keys::{self, Source};
use crate::node::Node;
use crate::place::{either, suggestion};
use crate::section::Section;

const TEST_POINTS: usize = 32;

pub struct Data {
    pub spec: Spec,
    pub dimensions: Vec<usize>,
    pub n: Axis,
    pub test_points: usize,
}

pub fn read(node: &mut Node) -> Result<Data> {
    let mut data = Section::open(node, "[data]", keys::DATA)?;
    let source = data.require("source", "source = \"gaussian\"")?;
    let source = source.word("source", keys::SOURCES)?;
    refuse_foreign_keys(&data, source)?;

    let origin = match source {
        Source::Gaussian => sampled(Sampler::Gaussian(covariance(&mut data)?), &mut data)?,
        Source::Sphere => sampled(Sampler::Sphere, &mut data)?,
        Source::Hypercube => sampled(Sampler::Hypercube, &mut data)?,
        Source::Cube => sampled(Sampler::Cube, &mut data)?,
        Source::Generator => {
            let latent = data.require("latent", "latent = 100")?.size()?;
            let depth = data.require("depth", "depth = 2")?.size()?;
            sampled(Sampler::Generator { latent, depth }, &mut data)?
        }
        Source::Images(set) => Origin::Images {
            set,
            classes: two(data.or("classes", vec![0, 1]), |class| {
                class.count(0..=9).map(|class| class as u8)
            })?,
            path: data.path("path")?,
            shuffle: data.or("shuffle", true).flag()?,
        },
        Source::Files => Origin::Files {
            files: files::read(&mut data)?,
            classes: data
                .get("classes")
                .map(|node| two(node, class))
                .transpose()?,
            shuffle: data.or("shuffle", true).flag()?,
        },
    };
    let mut dimensions = Vec::new();
    if matches!(origin, Origin::Sampler { .. }) {
        let d = Axis::read(data.require("d", "d = 100")?, "d", Domain::Size(&[]))?;
        dimensions.extend(d.values(&[])?.into_iter().map(|d| d as usize));
    }
    let n = Axis::read(
        data.require("n", "n = [100, 200]")?,
        "n",
        Domain::Size(&["d"]),
    )?;
    let test_points = match data.get("test_points") {
        // The default gives way to a smaller test set, so it is not written down as if asked for.
        None if source == Source::Files => TEST_POINTS,
        _ => data.or("test_points", TEST_POINTS as i64).size()?,
    };
    // The order matters and a step can usefully come twice, so repeats are kept.
    let steps = data
        .or("preprocess", toml::value::Array::new())
        .items()
        .iter();
    let preprocess = steps.map(|step| step.word("step", keys::STEPS));
    let preprocess = preprocess.collect::<Result<_>>()?;
    Ok(Data {
        spec: Spec { origin, preprocess },
        dimensions,
        n,
        test_points,
    })
}

/// What the user should know of a source that is valid but is probably not what was meant.
pub fn note(spec: &Spec) -> Option<String> {
    let silent = matches!(
        spec.origin,
        Origin::Sampler {
            teacher: Teacher::None,
            noise: 0.0,
            ..
        }
    );
    silent.then(|| "with no `teacher` and noise = 0, every label is zero, and so is S".into())
}

fn takes(source: Source, key: &str) -> bool {
    let sampler = !matches!(source, Source::Images(_) | Source::Files);
    match key {
        "d" | "teacher" | "noise" => sampler,
        "covariance" => source == Source::Gaussian,
        "latent" | "depth" => source == Source::Generator,
        "classes" | "shuffle" => !sampler,
        "path" => matches!(source, Source::Images(_)),
        _ if files::owns(key) => source == Source::Files,
        _ => true,
    }
}

fn refuse_foreign_keys(data: &Section, source: Source) -> Result<()> {
    for key in keys::DATA.iter().filter(|key| !takes(source, key.name)) {
        let takers = keys::SOURCES
            .iter()
            .filter(|(_, other)| takes(*other, key.name));
        let takers = either(&takers.map(|(name, _)| *name).collect::<Vec<_>>());
        let reason = match key.name {
            "d" => "cannot be set for a dataset, which has its own; remove it".to_owned(),
            "teacher" | "noise" => {
                "is for samplers, and a dataset has its own labels; remove it".to_owned()
            }
            _ => format!("is only for the source {takers}; remove it, or change `source`"),
        };
        data.refuse(key.name, reason)?;
    }
    Ok(())
}

fn sampled(sampler: Sampler, data: &mut Section) -> Result<Origin> {
    let teacher = teacher(data.or("teacher", "none"))?;
    let noise = data.or("noise", teacher.default_noise());
    let noise = noise.number_that("a deviation of 0 or more", |x| x >= 0.0)?;
    Ok(Origin::Sampler {
        sampler,
        teacher,
        noise,
    })
}

fn teacher(node: &Node) -> Result<Teacher> {
    let text = node.text()?;
    match (text, Formula::parse(text, &["x"])) {
        ("none", _) => Ok(Teacher::None),
        ("linear", _) => Ok(Teacher::Linear),
        ("quadratic", _) => Ok(Teacher::Quadratic),
        (_, Ok(_)) => Ok(Teacher::Formula(text.to_owned())),
        _ if text.chars().all(char::is_alphabetic) => {
            let advice = suggestion(text, &["none", "linear", "quadratic"]);
            let message = format!("`{text:.60}` is neither a teacher nor a formula in x; {advice}");
            Err(node.place.error(message))
        }
        (_, Err(error)) => Err(node.place.within(text, error.span).error(error.message)),
    }
}

fn covariance(data: &mut Section) -> Result<Covariance> {
    let Some(node) = data.get_mut("covariance") else {
        return Ok(Covariance::Identity);
    };
    let mut covariance = Section::open(node, "`covariance`", keys::COVARIANCE)?;
    if let Some(spikes) = covariance.get("spikes") {
        covariance.refuse("power_law", "and `spikes` each set the variances; keep one")?;
        let variance = |spike: &Node| spike.number_that("a variance above 0", |x| x > 0.0);
        let spikes = spikes.some_items()?.iter().map(variance);
        return Ok(Covariance::Spikes(spikes.collect::<Result<_>>()?));
    }
    let exponent = covariance.require("power_law", "{ power_law = 1.0 }, or else `spikes`")?;
    Ok(Covariance::PowerLaw(exponent.number()?))
}

fn class(node: &Node) -> Result<Class> {
    match node.plain() {
        Some(toml::Value::String(text)) => Ok(Class::Text(text.clone())),
        _ => node.number().map(Class::Number),
    }
}

fn two<T: PartialEq>(node: &Node, class: impl Fn(&Node) -> Result<T>) -> Result<[T; 2]> {
    let [first, second] = node.items() else {
        let message = "expected two classes, as in [0, 1], which get the labels +1 and −1";
        return Err(node.place.error(message));
    };
    let classes = [class(first)?, class(second)?];
    if classes[0] == classes[1] {
        return Err(second.place.error("the two classes must differ"));
    }
    Ok(classes)
}
