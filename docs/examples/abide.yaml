# Autism against controls in ABIDE I, on the AAL atlas: linear models, a plain autoencoder, and MVAE guided by IQ
# scores and FreeSurfer volumes.
#
#     brainbraid run docs/examples/abide.yaml --out abide
#
# The data is not part of brainbraid. Set `root` to a folder that holds the files named below: `aal.npz` has the
# arrays `ids` and `edges`, and the participants table has a `fold` column beside ABIDE's own.
cohort:
  root: ../../../shared/data/abide
  table: participants.tsv
  id: participant_id
  missing: [-9999]
  site: SITE_ID
  targets:
    autism: {column: DX_GROUP, positive: 1}
  views:
    fmri: {use: stack, path: aal.npz, triangle: upper, regions: regions_aal.tsv, values: correlation}
    iq: {use: table, columns: [FIQ, VIQ, PIQ]}
    volumes: {use: table, path: freesurfer/aseg_table.tsv}

methods:
  linear: {views: [fmri], transforms: [tangent], encoder: edges}
  ae: {views: [fmri], transforms: [tangent], encoder: {use: mvae, mu: 0}}
  mvae: {views: [fmri], transforms: [tangent], side_views: [iq, volumes], encoder: mvae}

evaluation: {fold_column: fold, repeats: 1, baseline: linear}
