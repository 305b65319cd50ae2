//! `source`, and the keys that say which points each source has.

use sharplaw_data::{Class, Classes, Covariance, Origin, Sampler};

use crate::axis::Axis;
use crate::domain::Domain;
use crate::error::Result;
use crate::files;
use crate::inputs::Inputs;
use crate::keys::{self, Source};
use crate::node::{Node, Value};
use crate::place::either;
use crate::section::Section;

/// The sources of a block. A key that none of them has is refused.
pub fn names(data: &mut Section, inputs: &Inputs) -> Result<Vec<Source>> {
    let given = inputs.datasets.keys().enumerate();
    let given = given.map(|(index, name)| (name.as_str(), Source::Input(index)));
    let words: Vec<(&str, Source)> = given.chain(keys::SOURCES.iter().copied()).collect();
    let node = data.require("source", "source = \"gaussian\"")?;
    node.some_items()?;
    let sources = node.words("source", &words)?;
    let is_own = |source: &Source| matches!(source, Source::Files | Source::Input(_));
    if sources.iter().any(is_own) && !sources.iter().all(is_own) {
        return Err(node
            .place
            .error("your own data has defaults of its own; give it its own [[data]]"));
    }
    for key in keys::DATA {
        if !sources.iter().any(|&source| takes(source, key.name)) {
            data.refuse(key.name, why_foreign(key.name))?;
        }
    }
    if sources
        .iter()
        .filter(|source| matches!(source, Source::Images(_)))
        .count()
        > 1
    {
        data.refuse(
            "path",
            "is the folder of one dataset; give each its own [[data]]",
        )?;
    }
    Ok(sources)
}

fn takes(source: Source, key: &str) -> bool {
    match key {
        "d" | "teacher" => source.is_sampler(),
        "covariance" => source == Source::Gaussian,
        "latent" | "depth" => source == Source::Generator,
        "classes" | "shuffle" => !source.is_sampler(),
        "path" => matches!(source, Source::Images(_)),
        _ if files::owns(key) => source == Source::Files,
        _ => true,
    }
}

fn why_foreign(key: &str) -> String {
    let takers = keys::SOURCES
        .iter()
        .filter(|(_, source)| takes(*source, key));
    let takers = either(&takers.map(|(name, _)| *name).collect::<Vec<_>>());
    match key {
        "d" => "cannot be set for a dataset, which has its own; remove it".to_owned(),
        "teacher" => "is for samplers, and a dataset has its own labels; remove it".to_owned(),
        _ => format!("is only for the source {takers}; remove it, or change `source`"),
    }
}

/// The points that one source stands for, under every value of its keys.
pub struct Origins {
    pub source: Source,
    /// Its `data` column, unless the block has a name.
    pub name: String,
    choices: Choices,
}

enum Choices {
    Listed(Vec<Origin>),
    Generators {
        latents: Vec<usize>,
        depths: Vec<usize>,
    },
}

impl Origins {
    pub fn read(source: Source, data: &mut Section, inputs: &Inputs) -> Result<Self> {
        let one = |origin: Origin| Choices::Listed(vec![origin]);
        let own_files = |files, data: &mut Section| {
            Ok(one(Origin::Files {
                files,
                classes: data
                    .get("classes")
                    .map(|node| classes(node, class))
                    .transpose()?,
                shuffle: data.or("shuffle", true).flag()?,
            }))
        };
        let mut name = keys::SOURCES
            .iter()
            .find(|known| known.1 == source)
            .map_or("", |known| known.0);
        let choices = match source {
            Source::Gaussian => {
                let samplers = covariances(data)?.into_iter().map(Sampler::Gaussian);
                Choices::Listed(samplers.map(Origin::Sampler).collect())
            }
            Source::Sphere => one(Origin::Sampler(Sampler::Sphere)),
            Source::Hypercube => one(Origin::Sampler(Sampler::Hypercube)),
            Source::Cube => one(Origin::Sampler(Sampler::Cube)),
            Source::Generator => Choices::Generators {
                latents: whole_numbers(data.require("latent", "latent = 100")?, "latent")?,
                depths: whole_numbers(data.require("depth", "depth = 2")?, "depth")?,
            },
            Source::Images(set) => one(Origin::Images {
                set,
                classes: classes(data.or("classes", vec![0, 1]), |class| {
                    class.count(0..=9).map(|class| Class::Number(class as f64))
                })?,
                path: data.path("path")?,
                shuffle: data.or("shuffle", true).flag()?,
            }),
            Source::Files => own_files(files::read(data, inputs)?, data)?,
            Source::Input(index) => {
                let (own_name, files) = inputs.datasets.iter().nth(index).expect("it was named");
                name = own_name;
                own_files(files.clone(), data)?
            }
        };
        Ok(Self {
            source,
            name: name.to_owned(),
            choices,
        })
    }

    pub fn count(&self) -> f64 {
        match &self.choices {
            Choices::Listed(origins) => origins.len() as f64,
            Choices::Generators { latents, depths } => latents.len() as f64 * depths.len() as f64,
        }
    }

    pub fn list(&self) -> Vec<Origin> {
        match &self.choices {
            Choices::Listed(origins) => origins.clone(),
            Choices::Generators { latents, depths } => itertools::iproduct!(latents, depths)
                .map(|(&latent, &depth)| Origin::Sampler(Sampler::Generator { latent, depth }))
                .collect(),
        }
    }
}

/// Sizes, which are rounded only where they come from a range.
pub fn whole_numbers(node: &Node, name: &str) -> Result<Vec<usize>> {
    for item in node
        .items()
        .iter()
        .filter(|item| !matches!(item.value, Value::Table(_)))
    {
        item.size()?;
    }
    Axis::read(node, name, Domain::Size(&[]))?.sizes()
}

fn covariances(data: &mut Section) -> Result<Vec<Covariance>> {
    let Some(node) = data.get_mut("covariance") else {
        return Ok(vec![Covariance::Identity]);
    };
    let mut covariance = Section::open(node, "`covariance`", keys::COVARIANCE)?;
    if let Some(spikes) = covariance.get("spikes") {
        covariance.refuse("power_law", "and `spikes` each set the variances; keep one")?;
        let variance = |spike: &Node| spike.number_that("a variance above 0", |x| x > 0.0);
        let spikes = spikes.some_items()?.iter().map(variance);
        return Ok(vec![Covariance::Spikes(spikes.collect::<Result<_>>()?)]);
    }
    let exponents = covariance.require("power_law", "{ power_law = 1.0 }, or else `spikes`")?;
    let exponents = Axis::read(exponents, "power_law", Domain::Real)?.values(&[])?;
    Ok(exponents.into_iter().map(Covariance::PowerLaw).collect())
}

fn class(node: &Node) -> Result<Class> {
    match node.plain() {
        Some(toml::Value::String(text)) => Ok(Class::Text(text.clone())),
        _ => node.number().map(Class::Number),
    }
}

fn classes(node: &Node, class: impl Fn(&Node) -> Result<Class>) -> Result<Classes> {
    if node.text().is_ok_and(|text| text == "all") {
        return Ok(Classes::All);
    }
    if node.items().len() < 2 {
        let message = "expected \"all\", or two or more classes, as in [0, 1]";
        return Err(node.place.error(message));
    }
    let mut classes = Vec::new();
    for item in node.items() {
        let class = class(item)?;
        if classes.contains(&class) {
            return Err(item.place.error("this class is already in the list"));
        }
        classes.push(class);
    }
    Ok(Classes::Listed(classes))
}
