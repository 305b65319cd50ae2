//! Tables, fits, figures and the HTML page of a sharplaw run.
