# An Ansible playbook of the kind that people write for upstream's repository. Only `repository` is new.
- hosts: all
  vars:
    repository: https://pkgs.k8s.io
    version: 1.34.3
    channel: "{{ repository }}/core:/stable:/v{{ version.split('.')[:2] | join('.') }}"
    packages: [kubelet, kubeadm, kubectl]
  tasks:
    - name: Install with apt
      when: ansible_facts.os_family == "Debian"
      block:
        - name: Fetch the key
          ansible.builtin.get_url:
            url: "{{ channel }}/deb/Release.key"
            dest: /etc/apt/keyrings/kubernetes-apt-keyring.asc
            mode: "0644"
        - name: Subscribe
          ansible.builtin.apt_repository:
            repo: deb [signed-by=/etc/apt/keyrings/kubernetes-apt-keyring.asc] {{ channel }}/deb/ /
            filename: kubernetes
        - name: Install the pinned version
          ansible.builtin.apt:
            name: "{{ packages | product(['=' ~ version ~ '-1.1']) | map('join') | list }}"
            allow_change_held_packages: true
        - name: Hold it
          ansible.builtin.dpkg_selections:
            name: "{{ item }}"
            selection: hold
          loop: "{{ packages }}"

    - name: Install with dnf
      when: ansible_facts.os_family == "RedHat"
      block:
        - name: Subscribe, with a hold
          ansible.builtin.yum_repository:
            name: kubernetes
            description: Kubernetes
            baseurl: "{{ channel }}/rpm/"
            gpgcheck: true
            gpgkey: "{{ channel }}/rpm/repodata/repomd.xml.key"
            exclude: "{{ packages }}"
        - name: Install the pinned version
          ansible.builtin.dnf:
            name: "{{ packages | product(['-' ~ version ~ '-150500.1.1']) | map('join') | list }}"
            disable_excludes: kubernetes

    - name: Start kubelet
      ansible.builtin.systemd:
        name: kubelet
        state: started
        enabled: true
