//! The tables that ship inside the program.

/// A built-in table.
#[non_exhaustive]
pub struct Dataset {
    /// The name that `load` takes.
    pub name: &'static str,
    /// The usual column to predict.
    pub target: &'static str,
    /// What the rows are.
    pub about: &'static str,
    /// Who collected it, and its licence.
    pub credit: &'static str,
    pub(super) csv: &'static str,
}

/// Every built-in table.
pub const DATASETS: [Dataset; 6] = [
    Dataset {
        name: "penguins",
        target: "sex",
        about: "344 penguins of 3 species",
        credit: "Gorman and Palmer Station LTER; Horst, Hill and Gorman (CC0)",
        csv: include_str!("tables/penguins.csv"),
    },
    Dataset {
        name: "iris",
        target: "species",
        about: "150 flowers of 3 species",
        credit: "Fisher; UCI Machine Learning Repository (CC BY 4.0)",
        csv: include_str!("tables/iris.csv"),
    },
    Dataset {
        name: "wine",
        target: "cultivar",
        about: "178 wines of 3 cultivars",
        credit: "Aeberhard and Forina; UCI Machine Learning Repository (CC BY 4.0)",
        csv: include_str!("tables/wine.csv"),
    },
    Dataset {
        name: "wdbc",
        target: "diagnosis",
        about: "569 breast tumours",
        credit: "Wolberg, Mangasarian and Street; UCI Machine Learning Repository (CC BY 4.0)",
        csv: include_str!("tables/wdbc.csv"),
    },
    Dataset {
        name: "ionosphere",
        target: "Class",
        about: "351 radar returns",
        credit: "Sigillito, Wing, Hutton and Baker; UCI Machine Learning Repository (CC BY 4.0)",
        csv: include_str!("tables/ionosphere.csv"),
    },
    Dataset {
        name: "sonar",
        target: "Class",
        about: "208 echoes of mines and rocks",
        credit: "Sejnowski and Gorman; UCI Machine Learning Repository (CC BY 4.0)",
        csv: include_str!("tables/sonar.csv"),
    },
];
