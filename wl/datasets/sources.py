"""Where each named data set is published, and its SHA-256 where that is known."""

import os
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

_GITHUB = "https://raw.githubusercontent.com"
_DGCNN = f"{_GITHUB}/muhanzhang/pytorch_DGCNN/50f504131ca66382f3f078ae98e59aa3ae35b795/data"
_BREC = f"{_GITHUB}/GraphPKU/BREC/966b5ed5c27bf6372ea081f90ef8c8b2a3342ebc/customize/Data/raw"
_RNI = f"{_GITHUB}/ralphabb/GNN-RNI/43c69c06462d3a165ba2b532d76cbc045fc767d7/Data"
_MATLANG = f"{_GITHUB}/balcilar/gnn-matlang/0d90cb17056c1599bbd627f9c6cd994b160feadd/dataset"
_ATTENTIVE = f"{_GITHUB}/OpenDrugAI/AttentiveFP/dda6708342ffe255ded73c459ad64214a4615542/data"
_TU = "https://www.chrsmrrs.com/graphkerneldatasets"

_SHA256 = {
    "MUTAG": "5897dae243f6c773aab54ec99e86551c3b1e8601acef254714073042c632d30e",
    "PTC": "711729eaf2a5308752aa7c11062dd99f645f978afc400909a5927051b314ec55",
    "NCI1": "415d2e0861484c2baef1e40ee3ca62dd13c06d6b99549fb25774f43533e9321d",
    "PROTEINS": "ed0730f9bf9da68aa6a8c80f2f2b6ecea5d05791ca254c709f3efab3b45d937b",
    "IMDB-BINARY": "1068c698677c07c04f3ad56fc4a175cb2161523c840abfdaf50e101ecc30504f",
    "IMDB-MULTI": "f4cc1b32112303bf1b16a8351df8b8073978fdead823775fbe79e60cf94e7009",
    "COLLAB": "013dad1337eccb6d48d698be154ea9a5b5a041feedecd69f824199ba344907b7",
    "REDDIT-BINARY": "982dc64ddade42a6365ba9c93f5080d0b9d315df0df492b57fd9fbb7e40dbe16",
    "REDDIT-MULTI-5K": "68587783c33d54dd6107a1fc101594fd2b9d1af4e99cafe733636f383ae0c8ee",
    "brec/basic": "adef7f761b803026b515d94172399f5db72fe73859b0e489a1edfaa5874aeec2",
    "brec/regular": "e9e85ff2003f50676e2a2ac7ef70b8ad919598c3042aaf8f5f6f43184bfdc663",
    "brec/strongly-regular": "6de58d99b80b7ace4529d17cf8fe3d000b496b3c2a7ab7f59fe3f28f61746d6f",
    "brec/extension": "9b76b59842f997a502a83724daba033d793c5fbc9c2aa758834beb78d2309d4a",
    "brec/cfi": "e8d56d7c0a22768da8dfdcaae800bc8dc815fb10b1bf1b52dc7893ed68c4e92f",
    "brec/4-vertex-condition": "a9e593c485f3fa08d3db967d7c545a4f5cf7f417f016c9a77a5c1cc646786cea",
    "brec/distance-regular": "11b861e1439ddee4c58fa04b523e874c25fdbb4ba867f3ac9104711cb3739d89",
    "EXP": "16f24a5ad96400b2d53eb5cd2843fb2006e50ed67821f6c4abe5ae23100bf899",
    "graph8c": "0002354f1ab3344a2706626a037ad15367bf23a2163aa68f552c3a169ca9a036",
    "sr25": "f55f86eb48cd61c3315c62341cc3a8c59289c58504edb3ab859d7ef2068b9aa4",
    "ESOL": "8c06a76f0c6487d29ab0f903e6a7a7139f189ab3c1178f159c8be8964602f189",
    "FreeSolv": "ab5895d914ee87cb563bd7b9611e869527bba45bec6b014d34dc495a0f9dcb72",
    "BBBP": "34c10e0f0b15dbc178c3ce4ad9774decc6a202776a31763f5a899309c97497ee",
    "Tox21": "7d7e7facd853a63e79ddce4e9c3fcb7a0d83a1c300b603031c0f2c64fbe77761",
    "HIV": "9ffa7fe57dc86c342627ee1d5255e937e2ab812393c73c4d16c697022f6e1d22",
    "Lipophilicity": "aed41590cb30609d51d8e08ad3ff06495a76e80e211358801f596b10da69bacd",
    "BACE": "f3fb9ce90bada3e2bd6148b0df13f8f8145a357bf87df0dd5b391ede974fc737",
}


@dataclass(frozen=True)
class Source:
    name: str
    published_at: str
    sha256: str | None = None

    @property
    def file_name(self) -> str:
        """Its path within the cache, a data folder or a mirror."""
        return self.name + PurePosixPath(self.published_at).suffix

    @property
    def url(self) -> str:
        mirror = os.environ.get("EXPRESSIVITY_MIRROR")
        return f"{mirror.rstrip('/')}/{self.file_name}" if mirror else self.published_at


def _source(name: str, published_at: str) -> Source:
    return Source(name, published_at, _SHA256.get(name))


def tu_source(name: str) -> Source:
    return _source(name, f"{_TU}/{name}.zip")


def _dgcnn_source(name: str) -> Source:
    stem = name.replace("-", "")
    return _source(name, f"{_DGCNN}/{stem}/{stem}.txt")


PAPER = (
    *map(_dgcnn_source, ("MUTAG", "PTC", "NCI1", "PROTEINS")),
    *map(_dgcnn_source, ("IMDB-BINARY", "IMDB-MULTI", "COLLAB")),
    *map(tu_source, ("REDDIT-BINARY", "REDDIT-MULTI-5K")),
)
SUITES = (
    _source("brec/basic", f"{_BREC}/basic.npy"),
    _source("brec/regular", f"{_BREC}/regular.npy"),
    _source("brec/strongly-regular", f"{_BREC}/str.npy"),
    _source("brec/extension", f"{_BREC}/extension.npy"),
    _source("brec/cfi", f"{_BREC}/cfi.npy"),
    _source("brec/4-vertex-condition", f"{_BREC}/4vtx.npy"),
    _source("brec/distance-regular", f"{_BREC}/dr.npy"),
    _source("EXP", f"{_RNI}/EXP/GRAPHSAT.txt"),
    _source("graph8c", f"{_MATLANG}/graph8c/raw/graph8c.g6"),
    _source("sr25", f"{_MATLANG}/sr25/raw/sr251256.g6"),
)
# Tables of MoleculeNet (Wu et al., 2018).
MOLECULES = (
    _source("ESOL", f"{_ATTENTIVE}/delaney-processed.csv"),
    _source("FreeSolv", f"{_ATTENTIVE}/SAMPL.csv"),
    _source("BBBP", f"{_ATTENTIVE}/BBBP.csv"),
    _source("Tox21", f"{_ATTENTIVE}/tox21.csv"),
    _source("HIV", f"{_ATTENTIVE}/HIV.csv"),
    _source("Lipophilicity", f"{_ATTENTIVE}/Lipophilicity.csv"),
    _source("BACE", f"{_ATTENTIVE}/bace.csv"),
)
TARGETS = {
    "ESOL": ("measured log solubility in mols per litre",),
    "FreeSolv": ("expt",),
    "BBBP": ("BBBP",),
    "Tox21": (
        *("NR-AR", "NR-AR-LBD", "NR-AhR", "NR-Aromatase", "NR-ER", "NR-ER-LBD", "NR-PPAR-gamma"),
        *("SR-ARE", "SR-ATAD5", "SR-HSE", "SR-MMP", "SR-p53"),
    ),
    "HIV": ("HIV_active",),
    "Lipophilicity": ("exp",),
    "BACE": ("Class",),
}
# The columns beside those, by which a changed copy of the table is known.
OTHER_COLUMNS = {
    "ESOL": (
        *("ESOL predicted log solubility in mols per litre", "Minimum Degree", "Molecular Weight"),
        *("Number of H-Bond Donors", "Number of Rings", "Number of Rotatable Bonds"),
        "Polar Surface Area",
    ),
    "FreeSolv": ("calc",),
    "HIV": ("activity",),
}

# Any name can be fetched from TUDataset. These are the ones that a spelling is checked against.
_TU_NAMES = """
    AIDS alchemy_full aspirin benzene BZR BZR_MD COIL-DEL COIL-RAG COLORS-3 COX2 COX2_MD Cuneiform
    DBLP_v1 DD deezer_ego_nets DHFR DHFR_MD ENZYMES ER_MD ethanol Fingerprint FIRSTMM_DB
    FRANKENSTEIN github_stargazers KKI Letter-high Letter-low Letter-med malonaldehyde MCF-7 MCF-7H
    MOLT-4 MOLT-4H MSRC_9 MSRC_21 MSRC_21C Mutagenicity naphthalene NCI109 NCI-H23 NCI-H23H OHSU
    OVCAR-8 OVCAR-8H P388 P388H PC-3 PC-3H Peking_1 PROTEINS_full PTC_FM PTC_FR PTC_MM PTC_MR QM9
    REDDIT-MULTI-12K reddit_threads salicylic_acid SF-295 SF-295H SN12C SN12CH SW-620 SW-620H
    SYNTHETIC SYNTHETICnew Synthie toluene TRIANGLES twitch_egos TWITTER-Real-Graph-Partial UACC257
    UACC257H uracil Yeast YeastH ZINC_full ZINC_test ZINC_train ZINC_val
    dblp_ct1 dblp_ct2 facebook_ct1 facebook_ct2 highschool_ct1 highschool_ct2 infectious_ct1
    infectious_ct2 mit_ct1 mit_ct2 tumblr_ct1 tumblr_ct2
"""
TU = tuple(map(tu_source, _TU_NAMES.split()))


def spelling_key(name: str) -> str:
    """Names match whatever their case, hyphens and underscores: IMDBBINARY is IMDB-BINARY."""
    return re.sub(r"[-_]", "", name).lower()


def paper_name(name: str) -> str | None:
    """The paper's own spelling of `name`, if it is one of the nine sets."""
    return next((s.name for s in PAPER if spelling_key(s.name) == spelling_key(name)), None)
