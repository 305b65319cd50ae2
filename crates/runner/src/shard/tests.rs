use std::collections::BTreeSet;

use sharplaw_features::RandomFeatures;
use sharplaw_sweep::Width;

use super::*;

/// The sweep of the paper's Figure 1, with so many activations.
fn cells(activations: usize) -> Vec<Cell> {
    let mut cells = Vec::new();
    for activation in 0..activations {
        for n in [400, 800, 1600] {
            cells.extend([5000, 8000, 14000, 20000, 40000].map(|k| Cell {
                family: &RandomFeatures,
                labels: 0,
                activation,
                n,
                k: Width::Finite(k),
                ridge: 0.0,
                keys: Default::default(),
            }));
        }
    }
    cells
}

/// The dearest shard's cost over the cheapest's.
fn imbalance(cells: &[Cell], nested: bool, trials: usize, count: usize) -> f64 {
    let division = Division::new(vec![(1000, cells)], nested, trials, count);
    let cost =
        |unit: &Unit| ShareCost::of(1000, nested, unit.cells.iter().map(|&cell| &cells[cell]));
    let costs = (0..count).map(|index| division.units(index).iter().map(cost).sum::<f64>());
    costs.clone().fold(0.0, f64::max) / costs.fold(f64::INFINITY, f64::min)
}

#[test]
fn every_row_belongs_to_exactly_one_shard_and_no_shard_idles_needlessly() {
    let (large, small) = (cells(2), cells(1));
    for trials in [1, 2, 5, 10] {
        for count in [1, 2, 3, 5, 7, 44, 500] {
            let division = Division::new(vec![(1000, &large), (10, &small)], true, trials, count);
            let rows = trials * (large.len() + small.len());
            let mut seen = BTreeSet::new();
            for unit in (0..count).flat_map(|index| division.units(index)) {
                assert!(unit.trial < trials as u64);
                for cell in unit.cells {
                    assert!(seen.insert((unit.stage, unit.trial, cell)));
                }
            }
            assert_eq!(seen.len(), rows);
            let busy = (0..count).filter(|&index| !division.units(index).is_empty());
            assert_eq!(busy.count(), count.min(rows));
        }
    }
}

#[test]
fn trials_that_divide_evenly_stay_whole() {
    let cells = cells(2);
    let units = Division::new(vec![(1000, &cells)], true, 10, 5).units(3);
    let shape: Vec<_> = units
        .iter()
        .map(|unit| (unit.trial, unit.cells.len()))
        .collect();
    assert_eq!(shape, [(3, cells.len()), (8, cells.len())]);
}

#[test]
fn one_trial_is_cut_between_activations() {
    let cells = cells(4);
    let division = Division::new(vec![(1000, &cells)], true, 1, 4);
    for index in 0..4 {
        let units = division.units(index);
        assert_eq!(units[0].cells, Vec::from_iter(15 * index..15 * (index + 1)));
    }
}

#[test]
fn shards_cost_about_the_same() {
    assert!(imbalance(&cells(2), true, 10, 4) < 1.01);
    assert!(imbalance(&cells(2), true, 10, 3) < 1.2);
    assert!(imbalance(&cells(8), false, 1, 3) < 1.2);
}

#[test]
fn a_shard_is_written_i_of_n_from_zero() {
    assert_eq!("3/4".parse(), Ok(Shard { index: 3, count: 4 }));
    for bad in ["4/4", "0/0", "1", "-1/2", "a/b", "1/2/3", "0/99999999999"] {
        assert!(bad.parse::<Shard>().is_err(), "{bad}");
    }
}
