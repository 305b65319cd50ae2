//! Rows that 0.1.0 may have got wrong are named, and can be computed again.

use crate::support::{Scratch, checkout, close, number, rows};
use crate::sweeps::{contents, results};

/// NumPy's S for the first row, where 0.1.0 stored 0.0948.
const RIGHT: f64 = 0.100447;

#[test]
fn a_doubtful_row_is_kept_and_named_until_it_is_rechecked() {
    let scratch = Scratch::new();
    for (path, bytes) in contents(&checkout("tests/reference/release-0.1.0/in-doubt")) {
        scratch.write(&format!("old/{}", path.display()), bytes);
    }
    let doubt = "1 of 2 rows may be wrong";
    scratch
        .sharplaw(&["report", "old"])
        .exits(0)
        .says(doubt)
        .says("--recheck");
    assert!(scratch.read("old/report.html").contains(doubt));
    let listed = rows(&scratch.path("old/doubtful.csv"));
    assert_eq!((listed.len(), number(&listed[0], "d")), (1, 5.0));

    let resumed = scratch.sharplaw(&["run", "old/run.toml"]).exits(0);
    resumed.says("Computing 0 rows").says(doubt);
    let before = results(&scratch, "old");
    assert!(!close(number(&before[0], "sensitivity"), RIGHT, 1e-3));

    let rechecked = scratch
        .sharplaw(&["run", "old/run.toml", "--recheck"])
        .exits(0);
    assert!(
        !rechecked
            .says("Computing 1 row ")
            .stderr
            .contains("may be wrong")
    );
    let report = scratch.sharplaw(&["report", "old"]).exits(0);
    assert!(!report.stderr.contains("may be wrong"));
    assert!(!scratch.path("old/doubtful.csv").exists());
    let after = results(&scratch, "old");
    assert!(close(number(&after[0], "sensitivity"), RIGHT, 1e-5));
    assert_eq!(after[1], before[1]);
}
