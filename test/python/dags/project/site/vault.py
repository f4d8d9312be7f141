from airflow.secrets import BaseSecretsBackend


class Vault(BaseSecretsBackend):
    def get_variable(self, key):
        return {"vault_token": "from-the-vault-81"}.get(key)

    def get_conn_value(self, conn_id):
        return {"vaulted": "ftp://me:vault-password-82@files"}.get(conn_id)
