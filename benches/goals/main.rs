//! Times whole processes side by side: sharplaw against NumPy, and against itself.
//!
//! `cargo bench --bench goals -- WORD…` runs the sections that `main` names, or all. Words that name
//! workloads narrow the sections that go through them. `PYTHON` names an interpreter with NumPy and SciPy,
//! `SHARPLAW_DATA_DIR` the datasets, `TRIALS` the trials of a figure's sweep, and `ROUNDS` how often each
//! ratio's runs are repeated. Memory is read from /proc, so on Linux alone, and `serial` needs `perf` and the
//! right to sample the kernel.

mod predictions;
mod process;
mod profile;
mod sweeps;
mod workloads;

fn main() {
    let sections: [(&str, fn()); 11] = [
        ("rivals", workloads::rivals),
        ("tenfold", workloads::tenfold),
        ("estimates", workloads::estimates),
        ("serial", workloads::serial),
        ("mnist", sweeps::mnist),
        ("points", sweeps::points),
        ("labels", sweeps::labels),
        ("million", sweeps::million),
        ("large", sweeps::large),
        ("prediction", predictions::prediction),
        ("search", predictions::search),
    ];
    for (_, section) in process::wanted(&sections) {
        section();
    }
}
