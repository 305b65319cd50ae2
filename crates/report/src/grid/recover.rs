//! Finds a table's dimensions, and which of them were swept.

use sharplaw_core::{Column, Columns, Origin, Value};

use super::{Dimension, Grid, Variation, activation};
use crate::CellSummary;
use crate::names::{DATA, RUN, SIZES};

impl<'a> Grid<'a> {
    /// Without `has_runs`, the key `run` is ignored. The key `x` keeps words that restate a number.
    pub(super) fn recover(
        columns: &'a Columns,
        cells: &'a [CellSummary<'a>],
        has_runs: bool,
        x: Option<&str>,
    ) -> Self {
        let mut grid = Self {
            columns,
            cells,
            sources: Vec::new(),
            dimensions: Vec::new(),
            basis: None,
        };
        let keys = || {
            columns
                .keys
                .iter()
                .filter(move |key| has_runs || key.name != RUN)
        };
        let sources = keys().filter(|key| key.name == DATA || key.name == RUN);
        let sources: Vec<Dimension> = sources.map(|key| grid.plain(key)).collect();
        grid.sources = grid.group(&grid.all_cells(), &Vec::from_iter(&sources));

        let parameters = keys().filter(|key| key.parameter_name().is_some());
        let parameters = parameters.filter(|key| activation::is_swept(&key.name, cells));
        let parameters: Vec<&Column> = parameters.collect();
        let dimensions = keys().filter_map(|key| grid.dimension_of(key, &parameters, x));
        grid.dimensions = dimensions.collect();
        grid.mark_what_follows_the_source();
        grid.mark_unexplained_gaps();
        grid
    }

    /// The grid of `cells`, which are those at the places `kept`. Sizes keep the formulas that the
    /// whole sweep shows.
    pub fn restricted<'b>(&self, cells: &'b [CellSummary<'b>], kept: &[usize]) -> Grid<'b>
    where
        'a: 'b,
    {
        let dimensions = self
            .dimensions
            .iter()
            .map(|dimension| dimension.restricted(kept));
        let mut grid = Grid {
            columns: self.columns,
            cells,
            sources: Vec::new(),
            dimensions: dimensions.collect(),
            basis: self.basis,
        };
        let sources = grid
            .dimensions
            .iter()
            .filter(|dimension| dimension.is_source());
        grid.sources = grid.group(&grid.all_cells(), &Vec::from_iter(sources));
        grid.mark_what_follows_the_source();
        grid.mark_unexplained_gaps();
        grid
    }

    /// A key's dimension, or else its distinct values.
    pub fn levels_of(&self, key: &str) -> Dimension {
        let undeclared = Column::undeclared(key, Origin::Implied);
        let column = self.columns.get(key).unwrap_or(&undeclared);
        self.dimension(key)
            .cloned()
            .unwrap_or_else(|| self.plain(column))
    }

    fn values(&self, value: impl Fn(&CellSummary) -> Value) -> Vec<Value> {
        self.cells.iter().map(value).collect()
    }

    fn plain(&self, key: &Column) -> Dimension {
        Dimension::of_values(key, &self.values(|cell| cell.key(&key.name).clone()))
    }

    /// None for a number that other keys imply, unless it is one of the swept `parameters`.
    fn dimension_of(
        &self,
        key: &Column,
        parameters: &[&Column],
        x: Option<&str>,
    ) -> Option<Dimension> {
        if let Some(place) = SIZES.iter().position(|size| *size == key.name) {
            return Some(Dimension::of_size(
                key,
                &SIZES[..place],
                self.cells,
                &self.sources,
            ));
        }
        if key.name == "activation" {
            let families = self.values(|cell| activation::family(cell, parameters));
            return Some(Dimension::of_values(key, &families));
        }
        if let Some(number) = key.restates.filter(|_| x != Some(&*key.name)) {
            let news = self.values(|cell| match cell.key(number) {
                Value::Empty => cell.key(&key.name).clone(),
                _ => Value::Empty,
            });
            return Some(Dimension::of_values(key, &news));
        }
        let dimension = self.plain(key);
        let is_implied = key.origin == Origin::Implied && dimension.is_numeric;
        (!is_implied || parameters.contains(&key)).then_some(dimension)
    }

    fn mark_what_follows_the_source(&mut self) {
        // Of `run` and `data`, one is enough if it tells every source apart.
        let tells_all = |name: &&str| {
            let dimension = self.dimension(name);
            dimension.is_some_and(|dimension| dimension.levels.len() == self.sources.len())
        };
        let leader = [RUN, DATA].into_iter().find(tells_all);
        for dimension in &mut self.dimensions {
            if dimension.is_source() && leader.is_none_or(|leader| leader == dimension.column) {
                continue;
            }
            let labels: Vec<_> = self
                .sources
                .iter()
                .map(|cells| dimension.labels(cells))
                .collect();
            let is_fixed_in_each = labels.iter().all(|labels| labels.len() <= 1);
            if is_fixed_in_each && labels.windows(2).any(|pair| pair[0] != pair[1]) {
                dimension.variation = Variation::WithSource;
            }
        }
    }

    /// A key of one value still tells cells apart, if nothing swept says which of them have it.
    fn mark_unexplained_gaps(&mut self) {
        for place in 0..self.dimensions.len() {
            let dimension = &self.dimensions[place];
            if dimension.varies() || !dimension.levels.iter().any(String::is_empty) {
                continue;
            }
            let mut words = self.swept();
            words.retain(|swept| !swept.is_numeric);
            let is_mixed = |cells: &Vec<usize>| {
                let level = |cell: &usize| dimension.of_cell[*cell];
                cells.iter().any(|cell| level(cell) != level(&cells[0]))
            };
            if dimension.levels.len() > 1
                && self.group(&self.all_cells(), &words).iter().any(is_mixed)
            {
                self.dimensions[place].variation = Variation::Swept;
            }
        }
    }
}
