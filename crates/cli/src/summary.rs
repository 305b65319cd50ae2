//! How a command with results ends: the summary table, and the exit status.

use std::path::Path;

use sharplaw_report::Summary;
use sharplaw_runner::Results;
use sharplaw_runner::wording::count;

use crate::error::{Error, Result};
use crate::output;

/// A longer summary would scroll everything else away, and is better read from the file.
const MAX_SUMMARY_ROWS: usize = 400;

const MAX_REASONS: usize = 5;

/// Prints the mean of each cell, and where the rest is.
fn summarise(results: &Results, folder: &Path) -> Result {
    let mut digest = Summary::of(&results.table).digest();
    let hidden = digest.rows.len().saturating_sub(MAX_SUMMARY_ROWS);
    digest.rows.truncate(MAX_SUMMARY_ROWS);
    if !digest.rows.is_empty() {
        let table = output::table(&digest.header, &digest.rows);
        output::print(format!("{}\n\n{table}", digest.caption).trim_start_matches('\n'))?;
    }
    if hidden > 0 {
        output::print(format_args!(
            "… and {} in summary.csv",
            count(hidden, "more cell")
        ))?;
    }
    output::note(format_args!(
        "Tables and figures: {}",
        folder.join("report.html").display()
    ));
    Ok(())
}

/// Fails if any cell did, with the commonest reasons.
pub fn verdict(results: &Results) -> Result {
    if results.failed == 0 {
        return Ok(());
    }
    let rows = count(results.table.rows().len(), "row");
    let mut message = format!("{} of {rows} failed:", results.failed);
    for failure in results.failures.iter().take(MAX_REASONS) {
        message += &format!("\n  {failure}");
    }
    if results.failures.len() > MAX_REASONS {
        message += "\n  and more, which the status column of results.csv gives";
    }
    Err(Error::Failed(message))
}

/// Ends a command that has results: the summary unless `quiet`, then the verdict, which a reader
/// who closes the pipe early does not change.
pub fn conclude(results: &Results, folder: &Path, quiet: bool) -> Result {
    let printed = if quiet {
        Ok(())
    } else {
        summarise(results, folder)
    };
    verdict(results).and(printed)
}
