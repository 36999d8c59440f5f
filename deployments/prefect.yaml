# The built-in studies, for a work pool whose workers have skewbench installed:
#   prefect work-pool create skewbench --type process
#   prefect deploy --all --prefect-file deployments/prefect.yaml
#   prefect worker start --pool skewbench
name: skewbench

# Runs share the workspace and results in the worker's own folder; nothing is fetched.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

definitions:
  study: &study
    entrypoint: skewbench.flows.pipeline.benchmark
    concurrency_limit: { limit: 1, collision_strategy: CANCEL_NEW }
    work_pool:
      name: skewbench
      job_variables: { working_dir: . }

deployments:
  - { <<: *study, name: quick, parameters: { study: quick } }
  - { <<: *study, name: whmboost-paper, parameters: { study: whmboost-paper } }
  - { <<: *study, name: fsvm-paper, parameters: { study: fsvm-paper } }
  - { <<: *study, name: multiclass, parameters: { study: multiclass } }
  - { <<: *study, name: binary, parameters: { study: binary } }
