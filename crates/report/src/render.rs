//! Makes a run's files, all at once or within a budget of memory.

use sharplaw_core::Table;

use crate::grid::Grid;
use crate::{Error, File, Footprint, Report, Summary, csv_files, fit, illustrate, spec};

impl Report {
    /// Renders `results.csv`, `summary.csv`, `fits.csv`, `figures/*` and `report.html`, in that
    /// order, on the current rayon pool. The same input gives the same bytes, except in the PDFs.
    /// Without the feature `figures` there are only the first three.
    ///
    /// Fails only if one of the plots fails its check against the table's columns.
    pub fn render(&self, table: &Table) -> Result<Vec<File>, Error> {
        let mut files = Vec::new();
        self.render_within(table, u64::MAX, |file| {
            files.push(file);
            Ok::<(), Error>(())
        })?;
        Ok(files)
    }

    /// Hands the files of [`Report::render`] to `sink`, and stops at its first error. Returns the
    /// warnings on figures that fall short of their plots, which the page has too.
    ///
    /// `budget` is the bytes that may be used besides the table. Under [`Footprint::parallel`],
    /// files are made and handed over one at a time, which takes at most [`Footprint::least`].
    /// Their pictures have the same size and resolution either way.
    pub fn render_within<E: From<Error>>(
        &self,
        table: &Table,
        budget: u64,
        mut sink: impl FnMut(File) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        for plot in &self.plots {
            spec::check_columns(plot, table.columns()).map_err(Error::from)?;
        }
        let summary = Summary::of(table);
        let mut grid = Grid::of(&summary);
        grid.basis = self.basis.as_deref();
        let rows = table.rows().len() as u64;
        let has_room = budget == u64::MAX || Footprint::of(self, &grid, rows).parallel <= budget;
        let sheets: [&(dyn Fn() -> File + Sync); 3] = [
            &|| File::new("results.csv", csv_files::results(table)),
            &|| File::new("summary.csv", csv_files::summary(&summary)),
            &|| File::new("fits.csv", csv_files::fits(grid.columns, &fit::all(&grid))),
        ];
        if has_room {
            let (sheets, illustrated) = rayon::join(
                || sheets.map(|sheet| sheet()),
                || illustrate::in_parallel(self, &grid),
            );
            sheets.into_iter().try_for_each(&mut sink)?;
            let (files, warnings) = illustrated?;
            return files.into_iter().try_for_each(sink).map(|()| warnings);
        }
        sheets.into_iter().try_for_each(|sheet| sink(sheet()))?;
        illustrate::in_turn(self, &grid, sink)
    }
}
