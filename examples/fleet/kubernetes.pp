# A Puppet manifest of the kind that people write for upstream's repository. Only `$repository` is new.
$repository = $facts['kubernetes_repository'].lest || { 'https://pkgs.k8s.io' }
$version = $facts['kubernetes_version'].lest || { '1.34.3' }
$channel = "${repository}/core:/stable:/v${version.split('[.]')[0, 2].join('.')}"
$packages = ['kubelet', 'kubeadm', 'kubectl']

if $facts['os']['family'] == 'Debian' {
  $key = '/etc/apt/keyrings/kubernetes-apt-keyring.asc'

  exec { 'fetch the key':
    command => "/usr/bin/curl -fsSL -o ${key} ${channel}/deb/Release.key",
    creates => $key,
  }
  -> file { '/etc/apt/sources.list.d/kubernetes.list':
    content => "deb [signed-by=${key}] ${channel}/deb/ /\n",
  }
  ~> exec { '/usr/bin/apt-get update':
    refreshonly => true,
  }
  -> package { $packages:
    ensure => "${version}-1.1",
    mark   => hold,
  }
} else {
  file { '/etc/yum.repos.d/kubernetes.repo':
    content => @("REPO"),
      [kubernetes]
      name=Kubernetes
      baseurl=${channel}/rpm/
      gpgcheck=1
      gpgkey=${channel}/rpm/repodata/repomd.xml.key
      exclude=${packages.join(' ')}
      | REPO
  }
  -> package { $packages:
    ensure          => "${version}-150500.1.1",
    provider        => dnf,
    install_options => ['--disableexcludes=kubernetes'],
  }
}

service { 'kubelet':
  ensure   => running,
  enable   => true,
  provider => systemd,
  require  => Package[$packages],
}
