//! `[search]`, in a config of one task and no activation.

use std::path::Path;

use sharplaw_activation::{Origin, Params, Registry, Resolved};
use sharplaw_core::Columns;
use sharplaw_runner::{ExperimentSpec, TestPoints};
use sharplaw_search::{
    Constraint, Expression, Goal, MAX_DEGREE, Parameter, Search, Space, ridges_between,
};

use crate::error::Result;
use crate::inputs::Inputs;
use crate::node::{Entry, Node, Value};
use crate::section::Section;
use crate::{activations, document, experiment, keys, limits};

const EVALUATIONS: i64 = 300;
const TRIALS: i64 = 2;

/// A run's default is too few to tell activations apart by their test error.
const TEST_POINTS: usize = 256;

/// The keys whose lists are one setting, or the ridges to choose from.
const UNSWEPT: [&str; 8] = [
    "classes",
    "preprocess",
    "drop",
    "spikes",
    "ridge",
    "extra",
    "save",
    "bounds",
];

/// Reads a config that has `[search]`, as [`load`](crate::load) does one that has none.
pub fn load_search(path: &Path, overrides: &[String], registry: Registry) -> Result<Search> {
    let (name, text) = (path.display().to_string(), document::read(path)?);
    let folder = path.parent().unwrap_or(Path::new(""));
    parse_search(
        &name,
        &text,
        folder,
        overrides,
        registry,
        &Inputs::default(),
    )
}

/// The same for a text, as [`parse_with`](crate::parse_with) takes it.
pub fn parse_search(
    name: &str,
    text: &str,
    folder: &Path,
    overrides: &[String],
    mut registry: Registry,
    inputs: &Inputs,
) -> Result<Search> {
    let mut root = document::parse(name, text, folder, overrides)?;
    let mut top = Section::open(&mut root, "the config", keys::TOP)?;
    let example = "[search] followed by activation = { hermite = 4 } and minimize = \"test_mse\"";
    let mut node = top.require("search", example)?.clone();
    top.remove("search");
    let mut search = Section::open(&mut node, "[search]", keys::SEARCH)?;
    let has_test_points = make_task(&mut top, &search)?;
    let plugins = top.get("plugins").cloned();

    let mut spec = experiment::read_all(&mut root, registry.clone(), inputs)?;
    check_one_cell(&root, &spec)?;
    if !has_test_points {
        spec.data[0].test_points = TestPoints::AtMost(TEST_POINTS);
        let data = spec
            .config
            .get_mut("data")
            .and_then(toml::Value::as_table_mut);
        data.map(|data| data.remove("test_points"));
    }
    let standards = standards(&registry);
    if let Some(plugins) = plugins {
        activations::add_plugins(&plugins, &mut registry)?;
    }
    let activation = search.require("activation", "activation = { hermite = 4 }")?;
    let space = space(activation, registry)?;
    let goal = goal(&mut search, &spec.columns())?;
    let evaluations = search.or("evaluations", EVALUATIONS);
    let evaluations = evaluations.count(1..=limits::EVALUATIONS)?;
    let trials = search.or("trials", TRIALS).count(1..=limits::TRIALS)?;
    Ok(Search {
        experiment: experiment::check(spec)?,
        space,
        goal,
        evaluations,
        trials,
        standards,
        config: node.to_toml().as_table().cloned().unwrap_or_default(),
    })
}

/// Turns the config into an ordinary one, with a cell for each ridge. Says whether it gives the
/// number of test points.
fn make_task(top: &mut Section, search: &Section) -> Result<bool> {
    if top.get("draws").and_then(|draws| draws.text().ok()) == Some("independent") {
        top.refuse(
            "draws",
            "must be \"nested\" in a search, which compares on the same draws",
        )?;
    }
    for table in ["data", "model", "solver", "measure"] {
        if let Some(node) = top.get_mut(table) {
            refuse_sweeps(node)?;
            *node = node.some_items()?[0].clone();
        }
    }
    let model = top.require("model", "[model] followed by `kind` and `k`")?;
    let mut model = Section::open(model, "[model]", keys::of_role(sharplaw_core::Role::Model))?;
    model.refuse("activation", "is what [search] chooses; remove it")?;
    model.or("activation", "x");

    if let Some(bounds) = search.get("ridge") {
        let [low, high] = bounds_of(bounds, "[1e-6, 1]")?;
        if low <= 0.0 {
            let reason = "ridges are searched in the logarithm, so the least must be above 0";
            return Err(bounds.items()[0].place.error(reason));
        }
        let solver = top.or("solver", toml::Table::new());
        let mut solver = Section::open(
            solver,
            "[solver]",
            keys::of_role(sharplaw_core::Role::Solver),
        )?;
        solver.refuse("ridge", "has bounds in [search] too; keep one of the two")?;
        // So a model that takes no ridge is refused at the bounds.
        solver.place = bounds.place.clone();
        solver.or("ridge", ridges_between(low, high));
    }
    Ok(top
        .get("data")
        .and_then(|data| data.get("test_points"))
        .is_some())
}

fn refuse_sweeps(node: &Node) -> Result<()> {
    let refusal = || {
        node.place.error(
            "a search is for one source, one size and one model; keep one value here, \
             and search the others with --set",
        )
    };
    match &node.value {
        Value::Plain(_) => Ok(()),
        Value::List(items) if items.len() > 1 => Err(refusal()),
        Value::List(items) => items.iter().try_for_each(refuse_sweeps),
        Value::Table(_) if node.get("from").is_some() => Err(refusal()),
        Value::Table(entries) => {
            let is_swept =
                |entry: &&Entry| !UNSWEPT.contains(&&*entry.key) && entry.key != "activation";
            let mut swept = entries.iter().filter(is_swept);
            swept.try_for_each(|entry| refuse_sweeps(&entry.node))
        }
    }
}

/// Refuses a default that is a sweep, as that of an attack's budget is.
fn check_one_cell(root: &Node, spec: &ExperimentSpec) -> Result<()> {
    if spec.cells_of_a_size() <= spec.ridges.len() as f64 {
        return Ok(());
    }
    let extra = root.get("measure").and_then(|measure| measure.get("extra"));
    let reason = "this measures at several budgets by default, and a search needs one; \
                  give `delta` or `epsilon` one value";
    Err(extra.unwrap_or(root).place.error(reason))
}

/// The standard activations at their defaults, less any that is there for its wrong derivative.
fn standards(registry: &Registry) -> Vec<Resolved> {
    let entries = registry.entries();
    let sound = entries.filter(|entry| entry.origin == Origin::Standard && entry.manifest.verify);
    let resolved = sound.map(|entry| registry.resolve(&entry.manifest.name, &Params::new()));
    resolved.flatten().collect()
}

fn bounds_of(node: &Node, example: &str) -> Result<[f64; 2]> {
    let [low, high] = node.items() else {
        return Err(node
            .place
            .error(format!("bounds are two numbers, as in {example}")));
    };
    match [low.number()?, high.number()?] {
        [low, high] if low < high => Ok([low, high]),
        _ => Err(node.place.error(format!(
            "the first bound must be below the second, as in {example}"
        ))),
    }
}

fn space(node: &Node, registry: Registry) -> Result<Space> {
    let Value::Table(entries) = &node.value else {
        return Err(
            node.expected("{ hermite = 4 }, or bounds as in { name = \"blend\", t = [0, 1] }")
        );
    };
    let Some(name) = node.get("name") else {
        let degree = node
            .get("hermite")
            .filter(|_| entries.len() == 1)
            .ok_or_else(|| {
                node.place.error(
                "give `hermite` alone, as in { hermite = 4 }, or a manifest's `name` with bounds, \
                 as in { name = \"blend\", t = [0, 1] }",
            )
            })?;
        return Ok(Space::hermite(degree.count(1..=MAX_DEGREE)?));
    };
    let own = activations::at_defaults(name, &registry)?;
    let Some(manifest) = own.manifest.filter(|_| !own.params.is_empty()) else {
        let reason = "this has no parameters to search; name a manifest that has [params]";
        return Err(name.place.error(reason));
    };
    let (mut free, mut fixed) = (Vec::new(), Params::new());
    for Entry { key, place, node } in entries.iter().filter(|entry| entry.key != "name") {
        if !own.params.contains_key(key) {
            let known: Vec<&str> = own.params.keys().map(String::as_str).collect();
            let advice = crate::place::suggestion(key, &known);
            return Err(place.error(format!(
                "`{}` has no such parameter; {advice}",
                manifest.name
            )));
        }
        if node.plain().is_some() {
            fixed.insert(key.clone(), node.number()?);
            continue;
        }
        let ([low, high], name) = (bounds_of(node, "[0, 1]")?, key.clone());
        free.push(Parameter { name, low, high });
    }
    if let (true, Some(first)) = (free.is_empty(), own.params.keys().next()) {
        let reason = format!("nothing here is left to search; give bounds, as in {first} = [0, 1]");
        return Err(node.place.error(reason));
    }
    Ok(Space::bounded(
        registry,
        &manifest.name,
        free,
        fixed,
        own.params,
    ))
}

fn goal(search: &mut Section, columns: &Columns) -> Result<Goal> {
    let minimize = search.require("minimize", "minimize = \"test_mse\"")?;
    let objective = formula(minimize, |text| Expression::parse(text, columns))?;
    if !objective.names_a_metric() {
        let reason = "this is the same for every activation; name a metric, such as `test_mse`";
        return Err(minimize.place.error(reason));
    }
    let items = search.or("subject_to", toml::value::Array::new()).items();
    let constraint = |item| formula(item, |text| Constraint::parse(text, columns));
    Ok(Goal {
        objective,
        constraints: items.iter().map(constraint).collect::<Result<_>>()?,
    })
}

fn formula<T>(
    node: &Node,
    parse: impl Fn(&str) -> std::result::Result<T, sharplaw_formula::Error>,
) -> Result<T> {
    let text = node.text()?;
    parse(text).map_err(|error| node.place.within(text, error.span).error(error.message))
}
