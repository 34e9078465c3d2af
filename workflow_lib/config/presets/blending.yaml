# Every blending method, on the 20 default members and eight small bundled tasks.
name: blending
splits: 5
shares: {train: 2, validation: 0, test: 1}
studies: [blending]
metrics: [log_loss, roc_auc]
datasets: [breast, bupa, diabetes, german, heart-statlog, ionosphere, sonar, vehicle]
