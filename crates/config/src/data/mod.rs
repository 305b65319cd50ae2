//! `[data]`, or several `[[data]]`.
//!
//! A block can sweep its sources. A key then applies to those of them that have it.

mod labels;
mod sources;

use std::collections::HashMap;
use std::sync::Arc;

use sharplaw_activation::Registry;
use sharplaw_data::{Labelling, Origin, Spec, Step, Teacher};
use sharplaw_runner::{Blame, DataSweep, TestPoints};

use crate::axis::Axis;
use crate::domain::Domain;
use crate::error::Result;
use crate::inputs::Inputs;
use crate::keys::{self, Source};
use crate::node::{Node, Value};
use crate::place::Place;
use crate::section::Section;
use crate::sizes::CellCount;
use labels::Labels;
use sources::Origins;

const TEST_POINTS: usize = 32;

/// One table of data, with its lists not yet multiplied out.
pub struct Block {
    name: Option<String>,
    origins: Vec<Origins>,
    labels: Labels,
    /// Of its samplers.
    pub dimensions: Vec<usize>,
    n: Axis,
    test_points: Vec<TestPoints>,
    preprocess: Vec<Step>,
    blame: Blame,
}

/// `bounds` is the place of that key of `[measure]`, which the points must agree with.
pub fn read(
    node: &mut Node,
    bounds: Option<&Place>,
    registry: &Registry,
    inputs: &Inputs,
) -> Result<Vec<Block>> {
    node.some_items()?;
    let blocks = node.items_mut().iter_mut();
    blocks
        .map(|node| Block::read(node, bounds, registry, inputs))
        .collect()
}

/// What the user should know of data that is valid but is probably not what was meant.
pub fn note(data: &[DataSweep]) -> Option<String> {
    let samplers = data
        .iter()
        .filter(|data| matches!(data.spec.origin, Origin::Sampler(_)));
    let is_silent =
        |labelling: &Labelling| labelling.teacher == Teacher::None && labelling.noise == 0.0;
    let silent = samplers.flat_map(|data| &data.labellings).any(is_silent);
    silent.then(|| "with no `teacher` and noise = 0, every label is zero, and so is S".into())
}

impl Block {
    fn read(
        node: &mut Node,
        bounds: Option<&Place>,
        registry: &Registry,
        inputs: &Inputs,
    ) -> Result<Self> {
        let mut data = Section::open(node, "[data]", keys::DATA)?;
        let sources = sources::names(&mut data, inputs)?;
        let origins = sources
            .iter()
            .map(|&source| Origins::read(source, &mut data, inputs));
        let origins = origins.collect::<Result<_>>()?;
        let labels = Labels::read(&mut data, &sources, registry)?;
        let mut dimensions = Vec::new();
        if sources.iter().any(|source| source.is_sampler()) {
            dimensions = sizes(data.require("d", "d = 100")?, "d")?;
        }
        let n = Axis::read(
            data.require("n", "n = [100, 200]")?,
            "n",
            Domain::Size(&["d"]),
        )?;
        let test_points = test_points(&mut data, &sources)?;
        // The order matters and a step can usefully come twice, so repeats are kept.
        let steps = data
            .or("preprocess", toml::value::Array::new())
            .items()
            .iter();
        let preprocess = steps
            .map(|step| step.word("step", keys::STEPS))
            .collect::<Result<_>>()?;
        let name = data.get("name").map(name).transpose()?;
        Ok(Self {
            name,
            origins,
            labels,
            dimensions,
            n,
            test_points,
            preprocess,
            blame: blame(node, bounds),
        })
    }

    /// Each source that it sweeps. They are counted before they are listed.
    pub fn sweeps(&self, count: &mut CellCount, cells_of_a_size: f64) -> Result<Vec<DataSweep>> {
        let mut sweeps = Vec::new();
        for origins in &self.origins {
            let is_sampler = origins.source.is_sampler();
            let each = cells_of_a_size * self.labels.count(is_sampler);
            let all = each * origins.count() * self.test_points.len() as f64;
            match origins.source {
                _ if is_sampler => count.add(&self.n, &self.dimensions, all)?,
                Source::Images(set) => count.add(&self.n, &[set.d()], all)?,
                // The grid checks these once the files have given their d.
                _ if count.needs_d(&self.n) => count.add_at_least(all)?,
                _ => count.add(&self.n, &[1], all)?,
            }
            let labellings = self.labels.list(is_sampler);
            for (origin, &test_points) in itertools::iproduct!(origins.list(), &self.test_points) {
                sweeps.push(DataSweep {
                    name: self.name.clone().unwrap_or_else(|| origins.name.clone()),
                    spec: Spec {
                        origin,
                        preprocess: self.preprocess.clone(),
                    },
                    dimensions: if is_sampler {
                        self.dimensions.clone()
                    } else {
                        Vec::new()
                    },
                    labellings: labellings.clone(),
                    test_points,
                    sizes: count.grid(&self.n, each),
                    blame: Some(self.blame.clone()),
                });
            }
        }
        Ok(sweeps)
    }
}

fn sizes(node: &Node, name: &str) -> Result<Vec<usize>> {
    Axis::read(node, name, Domain::Size(&[]))?.sizes()
}

fn name(node: &Node) -> Result<String> {
    match node.text()? {
        text if text.trim().is_empty() => Err(node.place.error("this name is empty")),
        text => Ok(text.to_owned()),
    }
}

fn test_points(data: &mut Section, sources: &[Source]) -> Result<Vec<TestPoints>> {
    let is_own = |source: &Source| matches!(source, Source::Files | Source::Input(_));
    if data.get("test_points").is_none() && sources.iter().any(is_own) {
        // The default gives way to a smaller test set, so it is not written down as if asked for.
        return Ok(vec![TestPoints::AtMost(TEST_POINTS)]);
    }
    let mut found = Vec::new();
    for item in data.or("test_points", TEST_POINTS as i64).some_items()? {
        match item.text() {
            Ok("all") if sources.iter().any(|source| source.is_sampler()) => {
                return Err(item
                    .place
                    .error("a sampler has no end of test points; give a number"));
            }
            Ok("all") => found.push(TestPoints::All),
            Ok(_) => return Err(item.expected("a whole number, or \"all\"")),
            Err(_) => found.extend(
                sources::whole_numbers(item, "test_points")?
                    .into_iter()
                    .map(TestPoints::Exactly),
            ),
        }
    }
    Ok(itertools::Itertools::unique(found.into_iter()).collect())
}

/// Puts a caret under the key that a late error blames.
fn blame(block: &Node, bounds: Option<&Place>) -> Blame {
    let mut places: HashMap<String, Place> = HashMap::new();
    places.extend(bounds.map(|place| ("bounds".to_owned(), place.clone())));
    if let Value::Table(entries) = &block.value {
        places.extend(
            entries
                .iter()
                .map(|entry| (entry.key.clone(), entry.node.place.clone())),
        );
    }
    Arc::new(move |key, message| Some(places.get(key)?.error(message).to_string()))
}
