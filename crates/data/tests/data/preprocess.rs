use sharplaw_data::*;

use crate::support::*;

fn table(text: &str, steps: &[Step]) -> Result<Source, Error> {
    let folder = Folder::new();
    open(folder.table(text, name("y"), None), None, steps)
}

#[test]
fn standardizing_zeroes_a_constant_and_ignores_scale() {
    let mut text = "constant,plain,tiny,tinier,huge,offset,y\n".to_owned();
    let values = [2, 4, 4, 4, 5, 5, 7, 9];
    for v in values {
        text += &format!("14.62,{v},{v}e-12,{v}e-200,{v}e200,100000{v},1\n");
    }
    for steps in [&[Step::Standardize][..], &[Step::Center, Step::Standardize]] {
        let points = rows(&everything(&table(&text, steps).unwrap()).x);
        for (point, v) in points.iter().zip(values) {
            assert_eq!(point[0], 0.0);
            point[1..]
                .iter()
                .for_each(|&x| assert_near(x, f64::from(v - 5) / 2.0, 1e-9));
        }
    }
}

#[test]
fn steps_apply_in_the_order_given() {
    let first =
        |steps| rows(&everything(&table("a,b,y\n3,4,1\n-3,4,1\n", steps).unwrap()).x).remove(0);
    let root = 2.0_f64.sqrt();
    let found = [
        first(&[Step::Center, Step::Sphere]),
        first(&[Step::Sphere, Step::Center]),
    ]
    .concat();
    found
        .into_iter()
        .zip([root, 0.0, 0.6 * root, 0.0])
        .for_each(|(a, b)| assert_near(a, b, 1e-15));
}

#[test]
fn a_zero_row_under_sphere_is_named() {
    refused(
        table("a,b,y\n1,2,1\n\n0,0,1\n", &[Step::Sphere]),
        &["rows.csv", "row 4 is zero"],
    );
    let centred = table(
        "a,b,y\n0.1,0.7,1\n0.2,0.8,1\n0.3,0.9,1\n",
        &[Step::Center, Step::Sphere],
    );
    refused(centred, &["row 3 is zero once centred"]);
}

#[test]
fn the_fit_uses_all_training_rows_and_no_test_row() {
    let folder = Folder::new();
    let train = folder.write("train.csv", "a,y\n1,1\n2,1\n6,1\n");
    let test = Some(folder.write("test.csv", "a,y\n100,1\n"));
    let origin = Origin::Files {
        files: Files::Table {
            train,
            test,
            options: TableOptions::with_label(name("y")),
        },
        classes: None,
        shuffle: false,
    };
    let sample = open(origin, None, &[Step::Center])
        .unwrap()
        .draw(KEY, 1, 1)
        .unwrap();
    assert_eq!((sample.x[(0, 0)], sample.z[(0, 0)]), (-2.0, 97.0));
}

#[test]
fn a_sampler_is_fitted_on_its_reference_sample() {
    let origin = Origin::Sampler(Sampler::Gaussian(Covariance::PowerLaw(2.0)));
    let source = open(origin, Some(5), &[Step::Standardize]).unwrap();
    let reference = rows(&source.population(0..source.population_size()));
    let fresh = rows(&source.draw(KEY, 20_000, 1).unwrap().x);
    assert_near(mean(reference.iter().map(|x| x[4] * x[4])), 1.0, 1e-12);
    assert_near(mean(fresh.iter().map(|x| x[4] * x[4])), 1.0, 0.08);
    assert_eq!(fresh[..1], rows(&source.draw(KEY, 1, 9).unwrap().x));
    assert_ne!(fresh[0], reference[0]);
    assert!(!source.facts().isotropic);
}
